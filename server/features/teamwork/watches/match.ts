import { messageOf } from "../../../../shared/http/errors.ts";
import { Failure } from "../failure.ts";

export type Matcher = (text: string) => boolean;

/** Matching takes at most this many steps for each character. */
const LARGEST_PROGRAM = 500;

/** RE2 never backtracks, so no pattern can hang the relay. */
export async function compileMatch(pattern: string): Promise<Matcher> {
  const { RE2JS } = await import("re2js");
  try {
    const compiled = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
    if (compiled.programSize() > LARGEST_PROGRAM) throw new Error("it repeats too much");
    return (text) => compiled.test(text);
  } catch (error) {
    const expected = "a regular expression with no lookaround or backreference";
    throw new Failure("INVALID_INPUT", `match: expected ${expected} (${messageOf(error)}).`);
  }
}
