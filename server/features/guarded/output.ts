// How much of a result the model gets at once, and how it gets the rest.
import * as z from "zod";
import { Refusal } from "../../../shared/http/errors.ts";
import { type ActionResult, builtin, readOnlyAction } from "./action.ts";
import type { GuardState } from "./guard-state.ts";

/** Copilot turns a result of over 20 KB into a file, which a guarded agent could not read. */
export const OUTPUT_CHARACTERS = 16_000;
const PAGE = OUTPUT_CHARACTERS - 500;

/**
 * Cuts a long result, and says how to get the rest. `pager` is the loop's name for `readOutput`, if it has
 * that tool.
 */
export function capped(
  { text, keepEnd }: ActionResult,
  state: GuardState,
  pager: string | undefined,
): string {
  if (text.length <= OUTPUT_CHARACTERS) return text;
  const head = keepEnd ? PAGE / 2 : PAGE;
  const way = pager
    ? `To read on, call ${pager} with {"id": ${state.keepOutput(text)}, "offset": ${head}}.`
    : "To see them, ask for less at once.";
  const gap = `[${text.length - PAGE} characters are left out here. ${way}]`;
  return `${text.slice(0, head)}\n${gap}\n${text.slice(text.length - PAGE + head)}`.toWellFormed();
}

export const readOutput = builtin(
  z.strictObject({ id: z.int(), offset: z.int().min(0).describe("In characters") }),
  async ({ id, offset }, { state }) =>
    readOnlyAction(`Read output ${id}`, [], async () => {
      const text = state.output(id);
      if (text === undefined) throw new Refusal("not_found", "That output is not kept. Run its tool again.");
      const end = offset + PAGE;
      const more = end < text.length ? `\n[${text.length - end} more characters from offset ${end}.]` : "";
      return { text: text.slice(offset, end).toWellFormed() + more || "[There is no more.]" };
    }),
);
