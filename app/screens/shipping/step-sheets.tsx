// The steps that ask something first: what to commit, what a pull request says, and how to merge.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { ChangedFile } from "../../../shared/features/changes.ts";
import { commitMessage, splitMessage } from "../../../shared/features/commit-message.ts";
import {
  type GitRequest,
  isOpen,
  isUsuallyCommitted,
  type MergeMethod,
  type PullRequest,
  type ShipStatus,
} from "../../../shared/features/shipping.ts";
import { count } from "../../../shared/text/count.ts";
import { revealInvisible } from "../../../shared/text/invisible-characters.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, withCode } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { draftKey, type ShipDraft, type StartGit } from "./git-requests.ts";
import { describeObstacle, useFreshPullRequest } from "./pull-request.tsx";

interface StepProps {
  conversation: Conversation;
  status: ShipStatus;
  start: StartGit;
  onClose(): void;
}

const METHODS: Record<MergeMethod, string> = {
  merge: "Merge commit",
  squash: "Squash into one commit",
  rebase: "Rebase its commits",
};

export function CommitSheet({ conversation, status, start, onClose }: StepProps): VNode {
  const [draft, edit] = useDraft(conversation.id, "commit");
  const { files, omitted, branch, unfinished, proposals, unsent } = status;
  // After a refusal the same files are ticked again, unless they have been committed in another way.
  const earlier = new Set(unsent.commit?.paths);
  const refused = !unfinished && files.some(({ path }) => earlier.has(path)) ? earlier : undefined;
  const isWanted = (file: ChangedFile): boolean =>
    draft.ticks?.[file.path] ?? refused?.has(file.path) ?? isUsuallyCommitted(file);
  // What changes while this is open has not been seen, and is committed only if the owner ticks it.
  const [seen, setSeen] = useState(() => new Set(digestsOf(files)));
  const isSeen = ({ digest }: ChangedFile): boolean => digest === undefined || seen.has(digest);
  const isTicked = (file: ChangedFile): boolean => isWanted(file) && isSeen(file);
  const chosen = files.filter(isTicked);
  const unseen = files.filter((file) => isWanted(file) && !isSeen(file));
  const proposed = commitMessage(proposals.commit, chosen);
  const message = draft.message ?? unsent.commit?.message ?? proposed;
  const isAll = files.filter(isUsuallyCommitted).every(isTicked);

  function tick(some: ChangedFile[], value: boolean): void {
    setSeen(new Set([...seen, ...digestsOf(some)]));
    edit({ ticks: { ...draft.ticks, ...Object.fromEntries(some.map(({ path }) => [path, value])) } });
  }

  return (
    <StepSheet
      title={branch ? `Commit to ${branch}` : "Commit, on no branch"}
      verb={unfinished ? "Commit the merge" : `Commit ${count(chosen.length, "file")}`}
      isReady={message.trim() !== "" && (chosen.length > 0 || unfinished !== undefined)}
      onSubmit={() =>
        start({ action: "commit", message, paths: chosen.map(({ path }) => path), seen: digestsOf(chosen) })
      }
      onClose={onClose}
    >
      <TextBox
        label="Commit message"
        placeholder="What has changed, and why"
        value={message}
        onInput={(text) => edit({ message: text })}
      />
      {draft.message === undefined && message !== proposed && (
        <div class="list-heading">
          <p class="hint">As in your last try.</p>
          <button type="button" class="button plain" onClick={() => edit({ message: proposed })}>
            Propose another
          </button>
        </div>
      )}
      {conversation.turn && <p class="hint warning">The agent is still working.</p>}
      {unseen.length > 0 && (
        <p class="notice notice-warning" role="status">
          Unticked: {count(unseen.length, "file")} that changed while this was open.
        </p>
      )}
      {files.length > 1 && (
        <div class="list-heading">
          <h3 class="caption">Files</h3>
          <button
            type="button"
            class="button plain"
            onClick={() => tick(isAll ? files : files.filter(isUsuallyCommitted), !isAll)}
          >
            {isAll ? "Untick all" : "Tick all"}
          </button>
        </div>
      )}
      <div class="group">
        {files.map((file) => (
          <Option
            key={file.path}
            type="checkbox"
            label={revealInvisible(file.path)}
            description={isSeen(file) ? describeFile(file) : `Just changed · ${describeFile(file)}`}
            checked={isTicked(file)}
            onChange={(value) => tick([file], value)}
          />
        ))}
      </div>
      {omitted > 0 && <p class="hint">{count(omitted, "more file")} will be listed after this commit.</p>}
    </StepSheet>
  );
}

export function OpenRequestSheet({ conversation, status, start, onClose }: StepProps): VNode {
  const [draft, edit] = useDraft(conversation.id, "pull_request");
  const { branch, base, unpushed, requestPage, proposals, unsent } = status;
  const message = draft.message ?? unsent.pull_request?.message ?? proposals.pull_request;
  const { title, body } = splitMessage(message);
  const write = (first: string, rest: string): void =>
    edit({ message: `${first.replaceAll("\n", " ")}\n\n${rest}` });

  if (requestPage) {
    return (
      <Sheet title="Open pull request" onClose={onClose}>
        <p>{withCode(requestPage.reason)}</p>
        <a class="button primary" href={requestPage.url} target="_blank" rel="noreferrer">
          Continue on {new URL(requestPage.url).host}
        </a>
      </Sheet>
    );
  }
  return (
    <StepSheet
      title="Open pull request"
      verb={unpushed > 0 ? "Push and open it" : "Open it"}
      isReady={title.trim() !== ""}
      onSubmit={() => start({ action: "pull_request", message })}
      onClose={onClose}
    >
      <p class="hint">
        From <b>{branch}</b> into <b>{base}</b>
      </p>
      <div class="field">
        Title
        <TextBox
          label="Title"
          placeholder="What it does"
          value={title}
          onInput={(text) => write(text, body)}
        />
      </div>
      <div class="field">
        Description
        <TextBox
          label="Description"
          placeholder="What a reviewer should know"
          value={body}
          onInput={(text) => write(title, text)}
        />
      </div>
      <LeftBehind status={status} />
    </StepSheet>
  );
}

export function MergeSheet({ conversation, status, start, onClose }: StepProps): VNode {
  // A commit that arrives while this is open has not been seen, and must not be merged along.
  const [{ head, ahead }] = useState(status);
  const [chosen, setChosen] = useState<MergeMethod>();
  useFreshPullRequest(conversation.id);
  const { branch, base, remote, behind } = status;
  const open = status.pullRequest && isOpen(status.pullRequest) ? status.pullRequest : undefined;
  const method = chosen ?? open?.methods[0];
  const doubt = open && doubtAbout(open);
  const request: GitRequest = { action: "merge", head, method };

  return (
    <StepSheet
      title={open ? `Merge #${open.number}` : "Merge"}
      verb={`Merge into ${open?.base ?? base}${doubt ? " anyway" : ""}`}
      isReady
      onSubmit={() => start(request)}
      onClose={onClose}
    >
      <p>
        {count(ahead, "commit")} of <b>{branch}</b>, up to <code>{head?.slice(0, 7)}</code>.
        {!open && behind > 0 && ` It is first updated from ${base}.`}
        {!open && ` A checkout that is on ${base} moves along, and keeps its uncommitted work.`}
        {!open && remote && ` This does not push ${base} to ${remote}.`}
      </p>
      {doubt && <p class="notice notice-warning">{doubt}</p>}
      {open && (
        <div class="group" role="radiogroup" aria-label="How to merge">
          {open.methods.map((each) => (
            <Option
              key={each}
              type="radio"
              name="method"
              label={METHODS[each]}
              checked={each === method}
              onChange={() => setChosen(each)}
            />
          ))}
        </div>
      )}
      <LeftBehind status={status} />
    </StepSheet>
  );
}

interface StepSheetProps {
  title: string;
  verb: string;
  isReady: boolean;
  onSubmit(): Promise<void>;
  onClose(): void;
  children: ComponentChildren;
}

function StepSheet({ title, verb, isReady, onSubmit, onClose, children }: StepSheetProps): VNode {
  const action = useAction();
  return (
    <Sheet title={title} onClose={onClose}>
      <div class="stack step-sheet">{children}</div>
      <div class="sheet-dock stack">
        <Problem>{action.problem}</Problem>
        <button
          type="button"
          class="button primary"
          disabled={action.busy || !isReady}
          onClick={() => action.run(onSubmit)}
        >
          {verb}
        </button>
      </div>
    </Sheet>
  );
}

function LeftBehind({ status: { files } }: { status: ShipStatus }): VNode | null {
  return files.length > 0 ? (
    <p class="hint">Not included: {count(files.length, "uncommitted file")}.</p>
  ) : null;
}

function useDraft(
  conversationId: string,
  action: GitRequest["action"],
): [ShipDraft, (change: ShipDraft) => void] {
  const { drafts } = useRelay();
  const key = draftKey(conversationId, action);
  const draft = drafts.read<ShipDraft>(key) ?? {};
  return [draft, (change) => drafts.write(key, { ...draft, ...change })];
}

function digestsOf(files: ChangedFile[]): string[] {
  return files.flatMap(({ digest }) => digest ?? []);
}

function describeFile({ status, oldPath, added, removed, opaque, files }: ChangedFile): string {
  if (opaque === "folder") return `A new folder of ${files ?? "many"} files. Perhaps it should be ignored.`;
  if (opaque === "repository") return "Another repository. Only a link to its commit would be committed.";
  const counts = [added && `+${added}`, removed && `−${removed}`];
  const what = { added: "New", deleted: "Deleted", renamed: `Renamed from ${oldPath}`, modified: "" }[status];
  return [what, counts.filter(Boolean).join(" ")].filter(Boolean).join(" · ");
}

function doubtAbout(pullRequest: PullRequest): string | undefined {
  if (pullRequest.checksState === "failed") return "A check has failed.";
  if (pullRequest.checksState === "running") return "Its checks are still running.";
  return describeObstacle(pullRequest);
}
