import type { RelayAction } from "./action.ts";
import { Failure } from "./failure.ts";
import { type Input, type ParameterName, parameters } from "./parameters.ts";

/** Settings of one vendor's agent, which no driver can apply to a session. */
const UNSUPPORTED = ["auto_compact_window", "thinking_enabled", "thinking_display"];

/** Reads an action's parameters, and names those that it has no use for. */
export function readInput(
  name: string,
  action: RelayAction,
  given: Record<string, unknown>,
): { input: Input; ignored: string[] } {
  const known = [...action.needs, ...action.takes];
  const present = Object.keys(given).filter((key) => isFormAnswer(key, given[key]) || !isEmpty(given[key]));
  const ignored = present.filter((key) => !known.some((each) => each === key));
  const usage = `${name} takes: ${signatureOf(action) || "no parameters"}.`;

  const missing = action.needs.filter((key) => !present.includes(key));
  if (missing.length > 0) throw new Failure("INVALID_INPUT", `${missing.join(", ")}: required. ${usage}`);
  if (action.refusesSurplus && ignored.length > 0) {
    const code = ignored.every((key) => UNSUPPORTED.includes(key)) ? "UNSUPPORTED" : "INVALID_INPUT";
    throw new Failure(code, `${ignored.join(", ")}: cannot be set, so nothing was done. ${usage}`);
  }
  const values = known.filter((key) => present.includes(key)).map((key) => [key, readValue(key, given[key])]);
  return { input: Object.fromEntries(values), ignored };
}

/** A star marks what is required. */
export function signatureOf({ needs, takes }: RelayAction): string {
  return [...needs.map((name) => `${name}*`), ...takes].join(", ");
}

function readValue(name: ParameterName, value: unknown): unknown {
  const { schema, expected } = parameters[name];
  const read = schema.safeParse(isFormAnswer(name, value) ? JSON.stringify(value) : value);
  if (read.success) return read.data;
  throw new Failure("INVALID_INPUT", `${name}: expected ${expected}.`);
}

/** A form's fields count as given whatever their values: `{confirm: false}` is an answer. */
function isFormAnswer(name: string, value: unknown): boolean {
  return name === "answer" && typeof value === "object" && Object.keys(value ?? {}).length > 0;
}

/** Some models fill in every parameter of the schema. */
export function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  if (typeof value === "object" && value !== null) return Object.values(value).every(isEmpty);
  return value === undefined || value === null || value === false;
}
