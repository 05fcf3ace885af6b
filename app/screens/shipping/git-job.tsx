import type { ComponentChildren, VNode } from "preact";
import type { Job } from "../../../shared/features/jobs.ts";
import { type GitJob, remedies } from "../../../shared/features/shipping.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { useLocation } from "../../ui/location.ts";
import { useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { sendMessage } from "../conversation/outbox-commands.ts";
import { showChat } from "../conversation/tabs.tsx";
import { JobView, useJob } from "../jobs/job.tsx";
import { aboutFailedJob } from "./ask-agent.ts";
import { useStartGit } from "./git-requests.ts";

/** A git job in the transcript. */
export function GitJobItem({
  item,
  conversationId,
}: {
  item: { id: string; text: string };
  conversationId: string;
}): VNode {
  const { value: job } = useJob(item.id);
  if (!job) return <p class="hint">{item.text}</p>;
  return (
    <JobView
      job={job}
      actions={job.state === "failed" && <IfLatest job={job} conversationId={conversationId} />}
    />
  );
}

/** Only the latest failure has remedies. What an earlier one asked for may no longer be wanted. */
function IfLatest({ job, conversationId }: { job: Job; conversationId: string }): VNode | null {
  const relay = useRelay();
  const params = { id: conversationId };
  const latest = useResource(() => relay.call("GET /api/conversations/:id/git/latest", { params }), {
    topic: "shipping",
  }).value?.job;
  if (latest?.id !== job.id) return null;
  return (
    <Remedies job={job} request={latest.request} conversationId={conversationId}>
      <a class="button" href={`/c/${conversationId}/changes`}>
        Open Changes
      </a>
    </Remedies>
  );
}

interface RemediesProps {
  job: Job;
  request: GitJob["request"];
  conversationId: string;
  onAsked?(): void;
  /** The screen has another button that asks the agent. */
  isAskedElsewhere?: boolean;
  children: ComponentChildren;
}

/** The button that fits a failed job's exit code, before any others. */
export function Remedies({
  job,
  request,
  conversationId,
  onAsked,
  isAskedElsewhere,
  children,
}: RemediesProps): VNode {
  const start = useStartGit(conversationId);
  const ask = useAskAgent(conversationId);
  const action = useAction();
  const offer = (label: string, work: () => Promise<unknown>): VNode => (
    <button type="button" class="button tinted" disabled={action.busy} onClick={() => action.run(work)}>
      {label}
    </button>
  );
  return (
    <>
      {job.exitCode === remedies.terminal &&
        offer("Run it in a terminal", () => start({ ...request, terminal: true }))}
      {job.exitCode === remedies.agent &&
        ask &&
        !isAskedElsewhere &&
        offer("Ask the agent to fix it", () => ask(aboutFailedJob(job)).then(onAsked))}
      {children}
      <Problem>{action.problem}</Problem>
    </>
  );
}

/** Sends a message and shows the chat. Undefined if the conversation takes no messages. */
export function useAskAgent(conversationId: string): ((text: string) => Promise<void>) | undefined {
  const relay = useRelay();
  const { route } = useLocation();
  const conversation = relay.overview.conversations.value.get(conversationId);
  if (!conversation || conversation.attached) return undefined;
  return async (text) => {
    await sendMessage(relay, conversation, { text, delivery: "queue" });
    showChat(conversationId, route);
  };
}
