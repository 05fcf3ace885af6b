import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type ChangeScope, changeScopes, type RepositoryChanges } from "../../../shared/features/changes.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty, Waiting } from "../../ui/feedback.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Page } from "../../ui/screen.tsx";
import type { TabAddress } from "../conversation/tabs.tsx";
import { ShipBar } from "../shipping/ship-bar.tsx";
import { useDiscarding } from "../undo/discarding.tsx";
import { useChanges } from "./file-list.tsx";
import { keyOf, type Source } from "./patch.tsx";
import { useKeptPlace } from "./place.ts";
import { pendingReview } from "./review.tsx";
import { BranchScope, type ScopeProps, TurnScope, UncommittedScope } from "./scopes.tsx";

const SCOPES = {
  turn: { label: "Last turn", View: TurnScope },
  uncommitted: { label: "Uncommitted", View: UncommittedScope },
  branch: { label: "Branch", View: BranchScope },
};

export function Changes({ conversationId: id, query, replace }: TabAddress): VNode {
  const scope = changeScopes.find((each) => each === query.scope);
  // It replaces the address, so that Back leaves Changes however many scopes were looked at.
  const show: ScopeProps["show"] = (wanted, turnId) =>
    replace(`/c/${id}/changes?${new URLSearchParams({ scope: wanted, ...(turnId && { turnId }) })}`);
  if (!scope) return <FindingWork key={id} id={id} show={show} />;
  return (
    <Scoped key={id} id={id} scope={scope} turnId={scope === "turn" ? query.turnId : undefined} show={show} />
  );
}

/** Asks which scope shows the work, and goes there. */
function FindingWork({ id, show }: { id: string; show: ScopeProps["show"] }): VNode {
  const relay = useRelay();
  const { value, problem } = useResource(() =>
    relay.call("GET /api/conversations/:id/changes", { params: { id } }),
  );
  useEffect(() => {
    if (value || problem) show((value?.repository && value.workIn) || "uncommitted");
  }, [value, problem]);
  return <Waiting />;
}

interface ScopedProps extends Pick<ScopeProps, "show"> {
  id: string;
  scope: ChangeScope;
  turnId?: string;
}

function Scoped({ id, scope, turnId, show }: ScopedProps): VNode {
  const [discards, setDiscards] = useState(0);
  const { discard, isBusy, outcome } = useDiscarding(id, () => setDiscards((times) => times + 1));
  const source: Source = {
    conversationId: id,
    query: { scope, turnId },
    onDiscard: scope === "uncommitted" ? discard : undefined,
  };
  const changes = useChanges(source, { refreshOn: discards });
  useFollowCommit(changes.value?.repository ? changes.value : undefined, show);
  const tabs = useKeptPlace(keyOf(source));
  const isPlainFolder = changes.value?.repository === false;
  const { View } = SCOPES[scope];
  return (
    <Page
      dock={
        <div class="stack next-steps">
          {outcome}
          <PendingReview id={id} />
          <ShipBar conversationId={id} refreshOn={changes.value} />
        </div>
      }
    >
      <div ref={tabs} class="scopes" hidden={isPlainFolder}>
        {changeScopes.map((each) => (
          <button key={each} type="button" aria-pressed={each === scope} onClick={() => show(each)}>
            {each === "turn" && turnId ? "Turn" : SCOPES[each].label}
          </button>
        ))}
      </div>
      <fieldset class="discardable" disabled={isBusy}>
        {/* A turn that has been undone must not go on showing its diff. */}
        <Fetched from={turnId && changes.problem ? { problem: changes.problem } : changes}>
          {(value) =>
            value.repository ? (
              <View source={source} changes={value} show={show} />
            ) : (
              <Empty title="This folder is not a git repository">
                <p>
                  Changes are found with git. Ask the agent to run <code>git init</code> and commit.
                </p>
              </Empty>
            )
          }
        </Fetched>
      </fieldset>
    </Page>
  );
}

/** When a new commit leaves Uncommitted empty, goes to the scope that now shows the work. */
function useFollowCommit(changes: RepositoryChanges | undefined, show: ScopeProps["show"]): void {
  const seen = useRef(new Set<RepositoryChanges["commit"]>()).current;
  useEffect(() => {
    if (!changes) return;
    const { commit, files, workIn } = changes;
    if (workIn && files.length === 0 && seen.size > 0 && !seen.has(commit)) show(workIn);
    seen.add(commit);
  }, [changes]);
}

/** A component of its own, so that typing a comment does not redraw the screen. */
function PendingReview({ id }: { id: string }): VNode | null {
  return pendingReview(useRelay(), id) ?? null;
}
