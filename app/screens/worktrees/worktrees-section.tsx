import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { UnsavedWork, Worktree, WorktreeState } from "../../../shared/features/worktrees.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty, Problem } from "../../ui/feedback.tsx";
import { folderName, sizeInWords } from "../../ui/file-labels.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Confirm } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { pickMachine } from "../new/machine.tsx";

/** Where the New screen keeps the folder that has been chosen. */
const NEW_FOLDER_DRAFT = "new:folder";

const STATE_WORDS: Record<WorktreeState, string> = {
  preparing: "Being prepared",
  failed: "Not ready",
  ready: "On disk",
  closing: "Being put away",
  kept: "Put away",
  left: "Left in place",
};

export function WorktreesSection(): VNode {
  const relay = useRelay();
  const [refusals, setRefusals] = useState(0);
  const list = useResource(() => relay.call("GET /api/worktrees"), {
    topic: "worktrees",
    refreshOn: refusals,
  });
  // Measuring is slow, so it is not repeated for each step of a worktree that is still changing.
  const atRest = list.value?.worktrees.filter(({ state }) => state !== "preparing" && state !== "closing");
  const sizes = useResource(async () => atRest && (await relay.call("GET /api/worktrees/sizes")).bytes, {
    refreshOn: atRest?.map(({ id, state }) => id + state).join(),
  });

  return (
    <Fetched from={list}>
      {({ worktrees }) =>
        worktrees.length === 0 ? (
          <Empty title="No worktrees">
            <p>
              A new conversation in a repository can have a worktree, with a folder and a branch of its own.
            </p>
          </Empty>
        ) : (
          <>
            <ul class="group">
              {worktrees.map((worktree) => (
                <Row
                  key={worktree.id}
                  worktree={worktree}
                  bytes={sizes.value?.[worktree.id]}
                  onStale={() => setRefusals(refusals + 1)}
                />
              ))}
            </ul>
            <Problem>{!list.problem && sizes.problem}</Problem>
            <p class="hint">
              Archiving a conversation puts its worktree away. Only what is not committed stays on disk, and a
              new message brings it all back.
            </p>
          </>
        )
      }
    </Fetched>
  );
}

function Row({ worktree, bytes, onStale }: { worktree: Worktree; bytes?: number; onStale(): void }): VNode {
  const { id, path, project, branch, state, problem, conversations, unsaved, version } = worktree;
  const relay = useRelay();
  const action = useAction();
  const [isRemoving, setRemoving] = useState(false);
  const isUnused = conversations.every(({ archived }) => archived);
  const isOpen = state === "ready" || state === "failed";
  const canRemove = isUnused && (state === "kept" || state === "left");
  useEffect(() => setRemoving(false), [canRemove, version]);

  async function remove(): Promise<void> {
    try {
      await relay.call("DELETE /api/worktrees/:id", { params: { id }, query: { version } });
    } catch (error) {
      onStale();
      throw error;
    }
  }

  const setOpen = (label: string, open: boolean): VNode => (
    <button
      type="button"
      class="button"
      aria-label={`${label} ${branch}`}
      disabled={action.busy}
      onClick={() =>
        action.run(() => relay.call("PATCH /api/worktrees/:id", { params: { id }, body: { open } }))
      }
    >
      {label}
    </button>
  );

  return (
    <li class="row worktree">
      <RowText title={branch}>
        {folderName(project)} · {STATE_WORDS[state]} ·{" "}
        {bytes === undefined ? "Measuring…" : sizeInWords(bytes)}
        {state === "kept" && unsaved && ` · ${summarize(unsaved)}`}
      </RowText>
      {state !== "kept" && <small>{path}</small>}
      {conversations.map((conversation) => (
        <a key={conversation.id} href={`/c/${conversation.id}`}>
          {conversation.title}
          {conversation.archived && " (archived)"}
        </a>
      ))}
      {conversations.length === 0 && <small>Its conversation was deleted, or works elsewhere now.</small>}
      {isUnused && (state === "ready" || state === "left") && (
        <a
          href="/new"
          onClick={() => {
            relay.drafts.write(NEW_FOLDER_DRAFT, path);
            pickMachine(relay).catch(reportError);
          }}
        >
          Start a conversation in it
        </a>
      )}
      {problem && <p class="problem">{problem}</p>}
      <div class="inline">
        {isUnused && state === "kept" && setOpen("Bring back", true)}
        {isUnused && (isOpen || state === "left") && setOpen("Put away", false)}
        {canRemove && (
          <button
            type="button"
            class="button plain urgent"
            aria-label={`Remove ${branch}`}
            onClick={() => setRemoving(true)}
          >
            Remove
          </button>
        )}
      </div>
      <Problem>{action.problem}</Problem>
      {isRemoving && canRemove && (
        <Confirm
          title="Remove this worktree?"
          verb="Remove for good"
          onConfirm={() => action.run(remove)}
          onClose={() => setRemoving(false)}
        >
          {describeLoss(worktree)} What is committed on {branch} stays.
        </Confirm>
      )}
    </li>
  );
}

function summarize({ fileCount, commitCount }: UnsavedWork): string {
  const commits = commitCount > 0 ? [`${count(commitCount, "commit")} on no branch`] : [];
  const files = fileCount > 0 ? [count(fileCount, "uncommitted file")] : [];
  return [...commits, ...files].join(" and ") || "uncommitted files";
}

function describeLoss({ state, path, unsaved }: Worktree): string {
  const more =
    unsaved && unsaved.fileCount > unsaved.files.length
      ? ` and ${unsaved.fileCount - unsaved.files.length} more`
      : "";
  const named =
    unsaved &&
    `${summarize(unsaved)}${unsaved.files.length > 0 ? `: ${unsaved.files.join(", ")}${more}` : ""}`;
  // A folder that was left in place may have been worked in since it was looked at.
  if (state === "left")
    return `You will lose all that is in ${path}.${named ? ` When last looked at, it had ${named}.` : ""}`;
  return `You will lose ${named ?? "all that was kept of it"}.`;
}
