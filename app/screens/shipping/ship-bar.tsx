import type { VNode } from "preact";
import { useEffect, useId, useMemo, useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { GitJob, ShipStatus, ShipStep } from "../../../shared/features/shipping.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useLocation } from "../../ui/location.ts";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useLatest } from "../../ui/use-latest.ts";
import { JobView, useJob } from "../jobs/job.tsx";
import { useRunningJobs } from "../jobs/running-jobs.tsx";
import { aboutUnfinished } from "./ask-agent.ts";
import { Remedies, useAskAgent } from "./git-job.tsx";
import { draftKey, type StartGit, useStartGit } from "./git-requests.ts";
import { PullRequestLine, PullRequestSheet } from "./pull-request.tsx";
import { CommitSheet, MergeSheet, OpenRequestSheet } from "./step-sheets.tsx";

interface ShipBarProps {
  conversationId: string;
  /** Changes whenever the files or the commits may have. */
  refreshOn: unknown;
}

/** The button that names the next step, for the dock of Changes. */
export function ShipBar({ conversationId: id, refreshOn }: ShipBarProps): VNode | null {
  const relay = useRelay();
  const conversation = relay.overview.conversations.value.get(id);
  const params = { id };
  const shipped = relay.overview.revisions.value.shipping;
  const revision = useMemo(() => ({}), [refreshOn, shipped]);
  // If the repository cannot be read, Changes says why.
  const { value: status, problem } = useLatest(
    async () => {
      if (!conversation)
        relay.overview.addConversations([await relay.call("GET /api/conversations/:id", { params })]);
      return (await relay.call("GET /api/conversations/:id/git", { params })).status;
    },
    `shipping ${id}`,
    revision,
  );
  // The answer from an earlier visit is drawn at once, but its step and its files may be out of date.
  const earlier = useMemo(() => status, [id]);
  if (!status || !conversation) return null;
  return (
    <Steps key={id} conversation={conversation} status={status} isWaiting={status === earlier && !problem} />
  );
}

interface StepsProps {
  conversation: Conversation;
  status: ShipStatus;
  isWaiting: boolean;
}

function Steps({ conversation, status, isWaiting }: StepsProps): VNode | null {
  const relay = useRelay();
  const { route } = useLocation();
  const { id } = conversation;
  const [sheet, setSheet] = useState<ShipStep | "all">();
  const onClose = (): void => setSheet(undefined);
  const startGit = useStartGit(id, onClose);
  const start: StartGit = (request) => startGit({ branch: status.branch, ...request });
  const ask = useAskAgent(id);
  const action = useAction();
  const detailId = useId();
  const running = useRunningJobs(id).length;
  const { job, next, steps } = status;
  const isBusy = isWaiting || action.busy || job?.state === "running";
  // Another device or the agent may take the step whose sheet is open.
  const isTaken = sheet !== undefined && sheet !== "all" && sheet !== "checks" && !steps.includes(sheet);
  useEffect(() => void (isTaken && onClose()), [isTaken]);

  async function take(step: ShipStep): Promise<void> {
    onClose();
    if (step === "push" || step === "update" || step === "abort_merge") await start({ action: step });
    else if (step === "resolve" && ask) {
      await ask(aboutUnfinished(status));
      relay.drafts.write(draftKey(id, "dismissed"), job?.id);
    } else if (step === "resolve") throw new Error("This agent was started elsewhere. Ask it where it runs.");
    else if (step === "archive") {
      await relay.call("PATCH /api/conversations/:id", { params: { id }, body: { archived: true } });
      route("/", true);
    } else setSheet(step);
  }

  const props = { conversation, status, start, onClose };
  const shown = next && describe(next, status);
  return (
    <div class="ship-bar">
      <PullRequestLine conversation={conversation} />
      {job && <LatestJob key={job.id} conversationId={id} started={job} next={next} />}
      <Problem>{action.problem}</Problem>
      <div class="ship-buttons">
        {next && shown && (
          <button
            type="button"
            class="button primary next-step"
            aria-describedby={detailId}
            disabled={isBusy}
            onClick={() => action.run(() => take(next))}
          >
            <RowText title={shown.label} id={detailId}>
              {shown.detail}
              {next === "archive" && running > 0 && ` · stops ${count(running, "job")}`}
            </RowText>
          </button>
        )}
        {steps.some((step) => step !== next) && (
          <button
            type="button"
            class="button"
            aria-label="Other steps"
            aria-haspopup="dialog"
            disabled={isBusy}
            onClick={() => setSheet("all")}
          >
            {next ? <Icon name="more" /> : "Other steps"}
          </button>
        )}
      </div>
      {sheet === "all" && (
        <AllSteps status={status} onChoose={(step) => action.run(() => take(step))} onClose={onClose} />
      )}
      {sheet === "commit" && <CommitSheet {...props} />}
      {sheet === "pull_request" && <OpenRequestSheet {...props} />}
      {sheet === "merge" && <MergeSheet {...props} />}
      {sheet === "checks" && <PullRequestSheet conversation={conversation} onClose={onClose} />}
    </div>
  );
}

interface AllStepsProps {
  status: ShipStatus;
  onChoose(step: ShipStep): void;
  onClose(): void;
}

function AllSteps({ status, onChoose, onClose }: AllStepsProps): VNode {
  return (
    <Sheet title={status.branch ?? "On no branch"} onClose={onClose}>
      <div class="group">
        {status.steps.map((step) => {
          const { label, detail } = describe(step, status);
          return (
            <button key={step} type="button" class="row" onClick={() => onChoose(step)}>
              <RowText title={label}>{detail}</RowText>
            </button>
          );
        })}
      </div>
    </Sheet>
  );
}

interface LatestJobProps {
  conversationId: string;
  started: GitJob;
  next?: ShipStep;
}

/** Its output while it runs, and after a failure until that is dismissed. */
function LatestJob({ conversationId, started, next }: LatestJobProps): VNode | null {
  const { drafts } = useRelay();
  const { value: job } = useJob(started.id);
  const key = draftKey(conversationId, "dismissed");
  const dismiss = (): void => drafts.write(key, started.id);
  if (!job || drafts.read(key) === started.id) return null;
  const actions = job.state === "failed" && (
    <Remedies
      job={job}
      request={started.request}
      conversationId={conversationId}
      onAsked={dismiss}
      isAskedElsewhere={next === "resolve"}
    >
      <button type="button" class="button" onClick={dismiss}>
        Dismiss
      </button>
    </Remedies>
  );
  return <JobView job={job} actions={actions} />;
}

function describe(step: ShipStep, status: ShipStatus): { label: string; detail: string } {
  const { branch, base, remote, files, omitted, ahead, behind, unpushed, incoming, pullRequest } = status;
  switch (step) {
    case "commit":
      return {
        label: "Commit",
        detail: status.unfinished ? "Completes the merge" : count(files.length + omitted, "changed file"),
      };
    case "push":
      return { label: "Push", detail: `${count(unpushed, "commit")} to ${remote}/${branch}` };
    case "update": {
      const known = behind + incoming;
      const detail =
        known > 0 ? `Merges ${count(known, "new commit")}` : "Looks for new commits, and merges them";
      return { label: `Update from ${base && !incoming ? base : remote}`, detail };
    }
    case "pull_request":
      return { label: "Open pull request", detail: `${count(ahead, "commit")} into ${base}` };
    case "merge": {
      const what = pullRequest
        ? `#${pullRequest.number} into ${pullRequest.base}`
        : `${count(ahead, "commit")} into ${base}`;
      return {
        label: "Merge",
        detail: pullRequest?.checksState === "running" ? "Its checks are still running" : what,
      };
    }
    case "checks": {
      const failed = pullRequest?.checks.filter(({ state }) => state === "failed") ?? [];
      return { label: "See what failed", detail: failed.map(({ name }) => name).join(", ") };
    }
    case "resolve": {
      const { conflicts, unfinished } = status;
      const detail =
        conflicts.length > 0
          ? `Conflicts in ${count(conflicts.length, "file")}`
          : `A ${unfinished} has stopped halfway`;
      return { label: "Ask the agent to resolve it", detail };
    }
    case "abort_merge":
      return { label: "Give up the merge", detail: "Puts its files back, and leaves your other work" };
    case "archive":
      return { label: "Archive", detail: `Merged into ${base}` };
  }
}
