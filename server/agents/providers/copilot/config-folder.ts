import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { DriverOptions } from "../driver.ts";
import { linkEntries } from "../link-entries.ts";
import { inHome } from "../profile.ts";

const HISTORIES = "session-state";

/** Undefined where the usual folder will do. */
export function configFolder({ launch }: DriverOptions): string | undefined {
  const persons = inHome(launch.env, ".copilot");
  const usual = launch.env.COPILOT_HOME ?? persons;
  if (launch.guard) {
    // No session setting turns off the person's own hooks, so it gets a folder that links only to the histories.
    const guarded = join(launch.folder, "guarded");
    mkdirSync(join(usual, HISTORIES), { recursive: true, mode: 0o700 });
    linkEntries(usual, guarded, (name) => name === HISTORIES);
    return guarded;
  }
  // Beckon keeps this account in a folder of its own. Hooks are how a person denies Copilot a tool, so they go along.
  if (usual.startsWith(launch.folder) && existsSync(persons))
    linkEntries(persons, usual, (name) => name === "hooks");
  return undefined;
}
