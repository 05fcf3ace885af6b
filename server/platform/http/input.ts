import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";

/** The id that a sender gives its command. */
export const commandId = z.guid({ error: "expected a UUID made by the sender" });

/** A `limit` in a query. */
export function pageSize(usual: number, most: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(most).default(usual);
}

export async function readJson(request: Pick<Request, "headers" | "body">): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const refuseOver = (bytes: number): void => {
    if (bytes <= limits.bodyBytes) return;
    throw new Refusal("too_large", `A request may be ${limits.bodyBytes} bytes at most. Send less at once.`);
  };
  refuseOver(Number(request.headers.get("content-length")));
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    refuseOver(size);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new Refusal("invalid_input", "The body is not valid JSON. Send one JSON object.");
  }
}

/** Refuses input that does not fit, naming each field and what it should be. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw new Refusal("invalid_input", problems.join("; "));
}

/** The last event that a device had when the owner tapped. */
export const seenCursor = z.int().min(0).optional();
