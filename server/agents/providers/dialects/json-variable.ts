import * as z from "zod";
import { isRecord } from "../../../../shared/is-record.ts";
import type { Environment } from "../profile.ts";

type Settings = Record<string, unknown>;

/** A variable that holds settings as JSON: ours, with what the owner's `env` has in it laid over them, and then `fixed`. */
export function jsonVariable(
  env: Environment,
  name: string,
  ours: Settings,
  fixed: Settings = {},
): Environment {
  let theirs: Settings;
  try {
    theirs = z.record(z.string(), z.unknown()).parse(JSON.parse(env[name] || "{}"));
  } catch {
    throw new Error(`${name} is not a JSON object. Mend it under "providers" in config.json.`);
  }
  return { [name]: JSON.stringify(overlay(overlay(ours, theirs), fixed)) };
}

/** Objects are merged key by key; anything else in `upper` replaces what `lower` has. */
export function overlay(lower: Settings, upper: Settings): Settings {
  const merged = { ...lower };
  for (const [key, value] of Object.entries(upper)) {
    const below = merged[key];
    merged[key] = isRecord(below) && isRecord(value) ? overlay(below, value) : value;
  }
  return merged;
}
