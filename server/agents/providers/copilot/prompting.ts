// Sends prompts, steers and slash commands to a Copilot session.
import type { CopilotSession, SessionEvent } from "@github/copilot-sdk";
import type { DriverHost, Image } from "../driver.ts";

export type SessionError = Extract<SessionEvent, { type: "session.error" }>["data"];

interface Run {
  /**
   * Messages that Copilot has received but not yet sent to the model. The run cannot end while there are any.
   */
  unread: string[];
  cancelled?: boolean;
  error?: SessionError;
  end(): void;
}

export function createPrompting(session: CopilotSession) {
  let current: Run | undefined;

  session.on((event) => {
    if (!current || event.agentId) return;
    if (event.type === "user.message") {
      const index = current.unread.indexOf(event.data.content);
      if (index >= 0) current.unread.splice(index, 1);
    }
    if (event.type === "session.error") current.error = event.data;
    if (event.type === "assistant.message") current.error = undefined;
    // The whole session is idle only once its background commands have ended too.
    const isIdle = event.type === "assistant.idle" || event.type === "session.idle";
    if (isIdle && (current.unread.length === 0 || current.error)) finish(current);
  });

  function finish(run: Run): void {
    if (current === run) current = undefined;
    run.end();
  }

  async function send(
    run: Run,
    prompt: string,
    images: Image[],
    mode: "enqueue" | "immediate",
  ): Promise<void> {
    run.unread.push(prompt);
    const attachments = images.map((image) => ({ type: "blob" as const, ...image }));
    await session.send({ prompt, attachments, mode });
  }

  return {
    async run(text: string, images: Image[]): Promise<Pick<Run, "cancelled" | "error">> {
      const { promise, resolve } = Promise.withResolvers<void>();
      const run: Run = { unread: [], end: resolve };
      current = run;
      await send(run, text, images, "enqueue");
      await promise;
      return run;
    },
    async steer(text: string, images: Image[]): Promise<boolean> {
      if (!current) return false;
      await send(current, text, images, "immediate");
      return true;
    },
    async cancel(): Promise<void> {
      const run = current;
      if (run) run.cancelled = true;
      // Left in its queue, a steer would begin a turn of its own.
      await session.rpc.queue.clear();
      await session.abort();
      if (run) finish(run);
    },
  };
}

/** The other built-in commands need a terminal, or would change permissions regardless of Beckon's mode. */
const OFFERED = [
  "compact",
  "context",
  "env",
  "fleet",
  "init",
  "research",
  "review",
  "security-review",
  "usage",
];

/** Expands a slash command into its prompt, or runs it and returns undefined if it needs no model. */
export type Expand = (message: string) => Promise<string | undefined>;

/** Lists the session's slash commands to the host. */
export async function offerCommands({ rpc }: CopilotSession, host: DriverHost): Promise<Expand> {
  const commands = (await rpc.commands.list()).commands
    .filter(({ name, kind }) => kind === "skill" || OFFERED.includes(name))
    .map(({ name, description, input }) => ({ name, description, hint: input?.hint }));
  host.emit({ type: "facts", facts: { commands } });

  return async (message) => {
    const [, name, input] = /^\s*\/(\S+)\s*(.*)$/s.exec(message) ?? [];
    if (name === undefined || !commands.some((command) => command.name === name)) return message;
    const result = await rpc.commands.invoke({ name, input });
    if (result.kind === "agent-prompt") return result.prompt;
    let text = `/${name} works only in Copilot's own terminal program.`;
    if (result.kind === "text") text = Bun.stripANSI(result.text);
    if (result.kind === "completed") text = result.message ?? `/${name} is done.`;
    host.emit({ type: "notice", level: "info", text });
    return undefined;
  };
}
