import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { DriverOptions } from "../driver.ts";
import { linkEntries } from "../link-entries.ts";
import { inHome } from "../profile.ts";

const HISTORIES = "session-state";

/** The configuration folder to give Copilot, or undefined for its default. */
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
  // This account has its own folder in Beckon's home. The owner's hooks are linked into it, because they may
  // deny tools.
  if (usual.startsWith(launch.folder) && existsSync(persons))
    linkEntries(persons, usual, (name) => name === "hooks");
  return undefined;
}
