// In a hook's process: puts a request to the owner, and waits until they answer or the terminal no longer needs them to.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../../../shared/http/errors.ts";
import { treeOf } from "../../../platform/processes/process-tree.ts";
import { callKey } from "../history-lines.ts";
import { claudeStatus } from "./agents.ts";
import type { HookInput } from "./beckon-hook.ts";
import type { Ask, Note } from "./letters.ts";
import { type Mailbox, noteName } from "./mailbox.ts";
import { decisionOf, requestOf } from "./requests.ts";

const LOOK_EVERY_MS = 100;
/** Claude's status may still be that of its last prompt when this one's hook starts. */
const LOOKS_TO_BE_SURE = 3;
/** While a terminal hides its prompt, the relay has this long to show the card, and this long to come back if it dies. */
const SHOW_WITHIN_MS = 1500;
const RESTART_WITHIN_MS = 60_000;

/** Resolves with what to print, or with nothing to leave the request to the terminal. */
export async function askOwner(mailbox: Mailbox, note: Note, input: HookInput): Promise<object | undefined> {
  const { agent, sessionId, program } = note;
  if (agent !== "claude" && !relayLives(mailbox)) return undefined;
  const request = await requestOf(note, input);
  const hook = treeOf(process.pid, sessionId);
  if (!request || !hook) return undefined;

  const id = crypto.randomUUID();
  const race = agent === "claude" ? raceOf(note, input) : undefined;
  const isOver = race ? followOwnPrompt(mailbox, note, input) : followRelay(mailbox, id);
  mailbox.write(`${id}.ask`, { sessionId, hook, at: performance.timeOrigin, request, race } satisfies Ask);
  process.on("exit", () => mailbox.remove(`${id}.ask`));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => process.exit(0));

  while (mailbox.has(`${id}.ask`) && lives(program.pid)) {
    const answer = mailbox.read(`${id}.answer`);
    if (answer) {
      renameSync(mailbox.pathOf(`${id}.answer`), mailbox.pathOf(`${id}.taken`));
      const decision = decisionOf(JSON.parse(answer), input);
      return agent === "copilot"
        ? decision
        : { hookSpecificOutput: { hookEventName: "PermissionRequest", decision } };
    }
    if (isOver()) break;
    await Bun.sleep(LOOK_EVERY_MS);
  }
  return undefined;
}

function raceOf({ history }: Note, { agent_id, tool_name: tool = "", tool_input }: HookInput): Ask["race"] {
  const ofSubagent = join(history.replace(/\.jsonl$/, ""), "subagents", `agent-${agent_id}.jsonl`);
  return { history: agent_id ? ofSubagent : history, tool, key: callKey(tool, tool_input) };
}

/** Claude leaves a hook running when the terminal allows the call, so the hook must notice that, even with no relay. */
function followOwnPrompt(mailbox: Mailbox, note: Note, { agent_id }: HookInput): () => boolean {
  const { folder, sessionId, program } = note;
  let looksSincePrompt = Number.NEGATIVE_INFINITY;
  return () => {
    const status = claudeStatus(folder, program.pid)?.status;
    if (status) looksSincePrompt = status === "waiting" ? 0 : looksSincePrompt + 1;
    const latest: Note | null = JSON.parse(mailbox.read(noteName(sessionId, program.pid)) ?? "null");
    // A sub-agent may outlive the turn.
    const hasTurnEnded =
      !agent_id && latest?.moment !== "works" && Number(latest?.at) > performance.timeOrigin;
    return looksSincePrompt >= LOOKS_TO_BE_SURE || !latest || hasTurnEnded;
  };
}

/** The terminal gets its prompt back once Away is off, or the relay cannot be counted on. */
function followRelay(mailbox: Mailbox, id: string): () => boolean {
  let relaySeenAt = performance.now();
  const showBy = relaySeenAt + SHOW_WITHIN_MS;
  return () => {
    if (relayLives(mailbox)) relaySeenAt = performance.now();
    const deadline = mailbox.has(`${id}.shown`) ? relaySeenAt + RESTART_WITHIN_MS : showBy;
    return !mailbox.isAway() || performance.now() > deadline;
  };
}

function relayLives(mailbox: Mailbox): boolean {
  const pid = Number(mailbox.read("relay"));
  return pid > 1 && lives(pid);
}

/** Unlike a look at the process table, this starts no program on macOS. */
function lives(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}
