import type { CopilotSession, SessionEvent } from "@github/copilot-sdk";
import type { Image } from "../driver.ts";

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
