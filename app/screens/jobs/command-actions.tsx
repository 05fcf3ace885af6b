import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Job } from "../../../shared/features/jobs.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { useAction } from "../../ui/use-action.ts";
import { sendMessage } from "../conversation/outbox-commands.ts";
import { reportOf, runCommand } from "./commands.ts";

/** The buttons of a command that the owner typed. */
export function CommandActions({ job }: { job: Job }): VNode | null {
  const relay = useRelay();
  const { run, busy, problem } = useAction();
  const [sent, setSent] = useState<string>();
  const [reruns, setReruns] = useState(0);
  const nextId = useMemo(newId, [job.state, reruns]);
  const conversation = relay.overview.conversations.value.get(job.conversationId ?? "");
  if (!conversation) return null;
  const isRunning = job.state === "running";
  const report = reportOf(job);

  const again = async (): Promise<void> => {
    await runCommand(relay, conversation.id, {
      id: nextId,
      command: job.title,
      replaces: isRunning ? job.id : undefined,
    });
    setReruns(reruns + 1);
  };
  const send = async (): Promise<void> => {
    await sendMessage(relay, conversation, { text: report, delivery: "queue" });
    setSent(report);
  };

  return (
    <>
      <button type="button" class="button" disabled={busy} onClick={() => run(again)}>
        {isRunning ? "Restart" : "Run again"}
      </button>
      {!conversation.attached && (
        <button type="button" class="button" disabled={busy || sent === report} onClick={() => run(send)}>
          {sent === report ? "Sent" : "Send to agent"}
        </button>
      )}
      <Problem>{problem}</Problem>
    </>
  );
}
