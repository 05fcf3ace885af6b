// Schemas for the actions' parameters. They accept what models really send: JSON in a string, a number for a
// text, one value for a list, and a number that is out of range.
import * as z from "zod";
import { modes } from "../../../../shared/conversations/modes.ts";

export function text(most: number): z.ZodType<string> {
  const trimmed = z.string(`expected text of at most ${most} characters`).trim().min(1).max(most);
  return z.preprocess((value) => (typeof value === "number" ? String(value) : value), trimmed);
}

export function clamped(least: number, most: number): z.ZodType<number> {
  const clamp = (value: number): number => Math.min(Math.max(Math.round(value), least), most);
  return z.preprocess(decodeJson, z.number(`expected a number from ${least} to ${most}`).overwrite(clamp));
}

export function oneOf<const Name extends string>(names: readonly Name[]): z.ZodType<Name> {
  return z.preprocess(
    (value) => (typeof value === "string" ? value.trim().toLowerCase() : value),
    z.enum(names, `expected one of ${names.join(", ")}`),
  );
}

export function listOf<Value>(item: z.ZodType<Value>, most: number): z.ZodType<Value[]> {
  const asList = (value: unknown): unknown[] => {
    const decoded = decodeJson(value);
    return Array.isArray(decoded) ? decoded : [value];
  };
  return z.preprocess(asList, z.array(item, `expected a list of at most ${most}`).max(most));
}

/** Some models send every value as a string of JSON. Any other string is left for the schema to judge. */
export function decodeJson(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

export const id = text(200);
export const flag = z.preprocess(decodeJson, z.boolean("expected true or false"));

export const agentSettings = {
  model: id.optional(),
  effort: id.optional(),
  mode: oneOf(modes).optional(),
};

export const sessionSettings = {
  ...agentSettings,
  title: text(200).optional(),
  group: text(200).optional(),
  cwd: text(4096).optional(),
};
