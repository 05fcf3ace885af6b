import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";

/** A `limit` in a query. */
export function pageSize(most: number): z.ZodOptional<z.ZodCoercedNumber> {
  return z.coerce.number().int().min(1).max(most).optional();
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

/** Validates input that does not come through a route's schema. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw invalidInput(result.error.issues.map(({ path, message }) => ({ path: path.join("."), message })));
}

/** Names each field that does not fit, and what it should be. Elysia calls the input as a whole "root". */
export function invalidInput(issues: { path: string; message: string }[]): Refusal {
  const problems = issues
    .slice(0, 5)
    .map(({ path, message }) => (path === "" || path === "root" ? message : `${path}: ${message}`));
  return new Refusal("invalid_input", problems.join("; "));
}
