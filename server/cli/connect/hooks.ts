// Beckon's entries among an agent's hooks. They are known by the script that they run, and no other entry is touched.
import { join } from "node:path";
import * as z from "zod";
import { isRecord } from "../../../shared/is-record.ts";
import { shellQuote } from "../../../shared/text/shell-quote.ts";
import { type HookedAgent, hooksOf } from "../../features/handover/hooks/agents.ts";
import type { Home } from "../../platform/config/home.ts";
import { type JsonPath, withKey, withoutKey } from "../../platform/config/json-edit.ts";
import { parseSettingsFile } from "../../platform/config/json-file.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { bunCommand } from "../../platform/processes/bun-command.ts";
import { LONGEST_TIMEOUT_SECONDS } from "./clients.ts";

const SCRIPT = "beckon-hook.ts";
/** Codex warns of any longer limit on its last hook. */
const BRIEF_SECONDS = 3;

const fileSchema = z.looseObject({ hooks: z.record(z.string(), z.unknown()).default({}) });

export function hooksFile(agent: HookedAgent): string {
  return join(hooksOf[agent].folder(process.env), hooksOf[agent].file);
}

/** The script finds the agent as its parent, so it takes the place of the shell. */
export function hookCommand(home: Home, agent: HookedAgent, event: string): string {
  const script = join(PACKAGE_ROOT, "server", "features", "handover", "hooks", SCRIPT);
  return `exec ${bunCommand(script, agent, event, home.root).map(shellQuote).join(" ")}`;
}

function hookFor(home: Home, agent: HookedAgent, event: string): object {
  const command = hookCommand(home, agent, event);
  const asks = hooksOf[agent].events[event] === "asks";
  const timeout = asks ? LONGEST_TIMEOUT_SECONDS : BRIEF_SECONDS;
  if (agent === "copilot") return { type: "command", bash: command, timeoutSec: timeout };
  if (agent === "gemini") return { type: "command", name: "Beckon", command, timeout: timeout * 1000 };
  const statusMessage = "Beckon: with Away on, this waits for your phone";
  return { type: "command", command, timeout, ...(agent === "codex" && asks && { statusMessage }) };
}

/** Copilot lists hooks under an event, and the others list groups of them. The owner may have added to Beckon's group. */
function findOurs(path: string, text: string): { event: string; keys: JsonPath; hook: unknown }[] {
  const entriesOf = (list: unknown): [number, unknown][] => (Array.isArray(list) ? [...list.entries()] : []);
  return Object.entries(parseSettingsFile(path, text, fileSchema).hooks)
    .flatMap(([event, list]) =>
      entriesOf(list).flatMap(([index, entry]) =>
        isRecord(entry) && entry.hooks
          ? entriesOf(entry.hooks).map(([at, hook]) => ({
              event,
              keys: ["hooks", event, index, "hooks", at],
              hook,
            }))
          : { event, keys: ["hooks", event, index], hook: entry },
      ),
    )
    .filter(({ hook }) => isRecord(hook) && String(hook.command ?? hook.bash).includes(`/hooks/${SCRIPT}`));
}

export function hasHooks(path: string, text: string): boolean {
  return findOurs(path, text).length > 0;
}

/** An entry that is there already keeps its place, by which Codex remembers that it is trusted. */
export function withHooks(home: Home, agent: HookedAgent, path: string, text: string): string {
  const events = Object.keys(hooksOf[agent].events);
  const spare = findOurs(path, text).filter(
    ({ event }, index, all) => !events.includes(event) || all[index - 1]?.event === event,
  );
  let edited = removing(path, text, spare);
  if (agent === "copilot") edited = withKey(path, edited, ["version"], 1);
  for (const event of events) {
    const hook = hookFor(home, agent, event);
    const present = findOurs(path, edited).find((each) => each.event === event);
    const list = parseSettingsFile(path, edited, fileSchema).hooks[event];
    const end = ["hooks", event, Array.isArray(list) ? list.length : 0];
    if (!present) edited = withKey(path, edited, end, agent === "copilot" ? hook : { hooks: [hook] }, true);
    else if (!Bun.deepEquals(present.hook, hook)) edited = withKey(path, edited, present.keys, hook);
  }
  return edited;
}

export function withoutHooks(agent: HookedAgent, path: string, text: string): string {
  const edited = removing(path, text, findOurs(path, text));
  const isBare = agent === "copilot" && !("hooks" in parseSettingsFile(path, edited, z.looseObject({})));
  return isBare ? withoutKey(path, edited, ["version"]) : edited;
}

/** From the last to the first, so that the places of the rest stay as they were found. */
function removing(path: string, text: string, hooks: { keys: JsonPath }[]): string {
  return hooks.reduceRight((edited, { keys }) => withoutKey(path, edited, keys), text);
}
