import * as z from "zod";
import type { DriverEvent } from "../driver.ts";

/** A to-do as several agents write it outside ACP's own `plan` update. */
export const todoSchema = z.object({
  content: z.string(),
  status: z.enum(["pending", "in_progress", "completed", "cancelled"]),
});

export function todosEvent(written: z.infer<typeof todoSchema>[]): DriverEvent {
  const todos = written.flatMap(({ content, status }) =>
    status === "cancelled" ? [] : [{ text: content, status }],
  );
  return { type: "facts", facts: { todos } };
}
