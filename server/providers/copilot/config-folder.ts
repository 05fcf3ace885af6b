// No session setting turns off the person's own hooks, and a hook that answers "allow" skips the
// permission request. So such a session gets a folder of links to the harmless part of their own.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { DriverOptions } from "../driver.ts";
import { linkEntries } from "../link-entries.ts";
import { inHome } from "../profile.ts";

const HISTORIES = "session-state";
const KEPT_WHILE_ASKING = [
  HISTORIES,
  "agents",
  "copilot-instructions.md",
  "instructions",
  "mcp-config.json",
  "mcp-oauth-config",
  "skills",
];

/** Undefined where the person's own folder will do. */
export function configFolder({ launch, mustAsk }: DriverOptions): string | undefined {
  if (!launch.guard && !mustAsk) return undefined;
  const theirs = launch.env.COPILOT_HOME ?? inHome(launch.env, ".copilot");
  const ours = join(launch.folder, launch.guard ? "guarded" : "asking");
  const kept = launch.guard ? [HISTORIES] : KEPT_WHILE_ASKING;
  mkdirSync(join(theirs, HISTORIES), { recursive: true, mode: 0o700 });
  linkEntries(theirs, ours, (name) => kept.includes(name));
  return ours;
}
