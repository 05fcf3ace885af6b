import * as z from "zod";
import type { ActionInput, RelayAction } from "./action.ts";
import { Failure } from "./failure.ts";

/** Settings of one vendor's agent, which no driver can apply to a session. */
const UNSUPPORTED = ["auto_compact_window", "thinking_enabled", "thinking_display"];

/** Parses an action's parameters, and lists those that it does not take. */
export function readInput(
  name: string,
  action: RelayAction,
  given: Record<string, unknown>,
): { input: ActionInput; ignored: string[] } {
  const present = Object.fromEntries(
    Object.entries(given).filter(([key, value]) => isFormAnswer(key, value) || !isEmpty(value)),
  );
  const ignored = Object.keys(present).filter((key) => !Object.hasOwn(action.input.shape, key));
  const schema: z.ZodType<ActionInput> = action.input;
  const { data, error } = schema.safeParse(present);
  if (!error) return { input: data, ignored };

  const usage = `${name} takes: ${signatureOf(action)}.`;
  const { fieldErrors, formErrors } = z.flattenError(error);
  const missing = Object.keys(fieldErrors).filter((key) => !Object.hasOwn(present, key));
  if (missing.length > 0) throw new Failure("INVALID_INPUT", `${missing.join(", ")}: required. ${usage}`);
  // The only error that belongs to no field is a strict object's refusal of surplus parameters.
  if (formErrors.length > 0) {
    const code = ignored.every((key) => UNSUPPORTED.includes(key)) ? "UNSUPPORTED" : "INVALID_INPUT";
    throw new Failure(code, `${ignored.join(", ")}: cannot be set, so nothing was done. ${usage}`);
  }
  const problems = Object.entries(fieldErrors).map(([key, messages]) => `${key}: ${messages?.[0]}.`);
  throw new Failure("INVALID_INPUT", problems.join(" "));
}

/** The parameters' names, with a star after each one that is required. */
export function signatureOf({ input }: RelayAction): string {
  return Object.entries(input.shape)
    .map(([name, field]) => (field instanceof z.ZodOptional ? name : `${name}*`))
    .join(", ");
}

/** A form's fields count as given whatever their values: `{confirm: false}` is an answer. */
function isFormAnswer(name: string, value: unknown): boolean {
  return name === "answer" && typeof value === "object" && Object.keys(value ?? {}).length > 0;
}

/** Some models fill in every parameter of the schema, so an empty value counts as absent. */
export function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  if (typeof value === "object" && value !== null) return Object.values(value).every(isEmpty);
  return value === undefined || value === null || value === false;
}
