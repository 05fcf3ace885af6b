// A stand-in for a terminal program, for what needs no real one: a shell that runs Beckon's real hooks when it is told to.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hookCommand } from "../../server/cli/connect/hooks.ts";
import type { HookedAgent } from "../../server/features/handover/hooks/agents.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { shellQuote } from "../../shared/text/shell-quote.ts";
import type { Scratch } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

export function standInTerminal(
  scratch: Pick<Scratch, "root" | "home" | "folder" | "env">,
  agent: Extract<HookedAgent, "claude" | "codex">,
  env: Record<string, string> = {},
) {
  const sessionId = crypto.randomUUID();
  const folder = join(scratch.root, sessionId);
  const history = join(folder, "history.jsonl");
  mkdirSync(folder);
  const child = Bun.spawn(["/bin/sh"], {
    env: { ...scratch.env, CLAUDE_CODE_ENTRYPOINT: "cli", ...env },
    stdio: ["pipe", "ignore", "ignore"],
  });

  /** Starts a hook, and gives a way to wait for what it prints. */
  function start(event: string, more: object = {}): () => Promise<string> {
    const file = join(folder, crypto.randomUUID());
    const input = { session_id: sessionId, cwd: scratch.folder, transcript_path: history, ...more };
    writeFileSync(file, JSON.stringify(input));
    const command = shellQuote(hookCommand(openHome(scratch.home), agent, event));
    // The hook's parent must be this shell, so a second pipe learns of its end.
    child.stdin.write(`sh -c ${command} <${file} 2>&1 | { cat >${file}.out; : >${file}.done; } &\n`);
    child.stdin.flush();
    return () => until(() => existsSync(`${file}.done`)).then(() => readFileSync(`${file}.out`, "utf8"));
  }

  function say(who: "user" | "assistant", text: string): void {
    const id = crypto.randomUUID();
    const content = [{ type: "text", text }];
    const item = { id, type: who === "user" ? "UserMessage" : "AgentMessage", content };
    const line =
      agent === "claude"
        ? { uuid: id, type: who, message: { content } }
        : { payload: { type: "item_completed", item } };
    appendFileSync(history, `${JSON.stringify(line)}\n`);
  }

  return {
    child,
    sessionId,
    history,
    hook: (event: string, more?: object): Promise<string> => start(event, more)(),
    ask: (command: string) => start("PermissionRequest", { tool_name: "Bash", tool_input: { command } }),
    prompt(text: string): Promise<string> {
      say("user", text);
      return start("UserPromptSubmit")();
    },
    finish(text: string): Promise<string> {
      say("assistant", text);
      return start("Stop", { last_assistant_message: text })();
    },
    /** Its hooks end once it has. */
    async [Symbol.asyncDispose](): Promise<void> {
      child.kill("SIGKILL");
      await child.exited;
    },
  };
}
