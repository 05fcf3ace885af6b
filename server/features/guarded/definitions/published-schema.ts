import * as z from "zod";
import { loopFileSchema } from "./loop-file.ts";
import { toolFileSchema } from "./tool-schema.ts";

/** The JSON Schema of a file, for editors. `docs/` holds a copy of each. */
export function publishedSchema(kind: "tool" | "loop"): object {
  const schema = z.toJSONSchema(kind === "tool" ? toolFileSchema : loopFileSchema, {
    io: "input",
    target: "draft-7",
  });
  return { ...schema, title: `A Beckon ${kind}` };
}
