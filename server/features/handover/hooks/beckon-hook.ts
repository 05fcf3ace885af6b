// What an agent's terminal program runs at each hook: `beckon-hook.ts AGENT EVENT BECKON_HOME`, with the event on standard
// input. The person at the terminal waits for it, so it imports almost nothing. It prints nothing but an answer.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  argumentsOf,
  bootId,
  findProcess,
  wasStartedWith,
} from "../../../platform/processes/process-table.ts";
import { type HookedAgent, hooksOf } from "./agents.ts";
import type { Note } from "./letters.ts";
import { noteName, openMailbox } from "./mailbox.ts";

/** The keys in camel case are Copilot's. */
export interface HookInput {
  session_id?: string;
  sessionId?: string;
  cwd: string;
  transcript_path?: string | null;
  agent_id?: string;
  tool_name?: string;
  toolName?: string;
  tool_input?: Record<string, unknown>;
  toolInput?: Record<string, unknown>;
  notification_type?: string;
  message?: string;
  last_assistant_message?: string | null;
  error?: string;
}

const WORDS_CHARACTERS = 1000;
const PROMPTS = ["permission_prompt", "elicitation_dialog", "ToolPermission"];

const [agent, event, homeRoot] = process.argv.slice(2) as [HookedAgent, string, string];
const { env } = process;

async function run(input: HookInput): Promise<void> {
  const moment = hooksOf[agent].events[event];
  const sessionId = input.session_id ?? input.sessionId ?? "";
  // The hook's command replaces the shell that runs it, so its parent is the agent.
  const pid = (agent === "claude" && Number(env.CLAUDE_PID)) || process.ppid;
  if (!moment || !/^[\w-]+$/.test(sessionId) || !existsSync(homeRoot)) return;
  if (env.BECKON_INSIDE === "1" || wasStartedWith(pid, "BECKON_INSIDE=1")) return;
  if (moment === "waits" && !PROMPTS.includes(input.notification_type ?? "")) return;

  const mailbox = openMailbox(homeRoot);
  const name = noteName(sessionId, pid);
  if (moment === "ends") return mailbox.remove(name);
  const earlier = mailbox.read(name);
  // A session also "starts" when it is compacted, in the middle of a turn.
  if (earlier && moment === "starts") return;
  const session: Note | undefined = earlier ? JSON.parse(earlier) : firstNote(input, sessionId, pid);
  if (!session) return;

  function tell(moment: Note["moment"], words?: string | null): void {
    mailbox.write(name, { ...session, moment, at: Date.now(), words: words?.slice(0, WORDS_CHARACTERS) });
  }
  if (moment !== "asks") return tell(moment, input.last_assistant_message ?? input.error ?? input.message);

  if (!earlier) tell("works");
  // The others show no prompt of their own while a hook waits.
  if (agent === "claude" || mailbox.isAway()) {
    const answer = await (await import("./asking.ts")).askOwner(mailbox, session, input);
    if (answer) return console.log(JSON.stringify(answer));
  }
  // Codex has no event for the prompt that it shows now.
  const { command } = input.tool_input ?? {};
  if (agent === "codex") tell("waits", input.tool_name === "Bash" ? String(command) : input.tool_name);
}

/** Undefined if nobody sits at this program. */
function firstNote(input: HookInput, sessionId: string, pid: number): Note | undefined {
  const program = findProcess(pid);
  const args = argumentsOf(pid);
  if (!program || args.some((each) => hooksOf[agent].unattended.test(each))) return undefined;
  // Editors run Claude too, and other agents run the hooks in Claude's settings.
  if (agent === "claude" && env.CLAUDE_CODE_ENTRYPOINT !== "cli") return undefined;
  // Codex's terminals share one server. Any other is an editor's.
  const isShared = agent === "codex" && args.includes("app-server");
  if (isShared && !args.includes("--listen")) return undefined;
  const folder = hooksOf[agent].folder(env);
  const history =
    agent === "copilot" ? join(folder, "session-state", sessionId, "events.jsonl") : input.transcript_path;
  if (!history) return undefined;
  return {
    agent,
    sessionId,
    cwd: (agent === "claude" && env.CLAUDE_PROJECT_DIR) || input.cwd,
    folder,
    history,
    openedAtByte: statSync(history, { throwIfNoEntry: false })?.size ?? 0,
    program: { pid, started: program.started, boot: bootId(), mark: sessionId },
    isShared,
    moment: "starts",
    at: Date.now(),
  };
}

try {
  await run(JSON.parse(readFileSync(0, "utf8")));
} catch (error) {
  // An agent would show a hook's failure in the terminal.
  const { rotatingLog } = await import("../../../platform/config/log-files.ts");
  rotatingLog(join(homeRoot, "logs", "hooks.log"))(
    `${new Date().toISOString()} ${agent} ${event}: ${error}\n`,
  );
}
