import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Changes } from "../../../shared/features/changes.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty } from "../../ui/feedback.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { ShipBar } from "../shipping/ship-bar.tsx";
import { type Discard, useDiscarding } from "../undo/discarding.tsx";
import { ChangedFileView, Totals } from "./changed-file.tsx";
import { draftReminder } from "./quoting.tsx";

/** With no more than this, every diff is open from the start. */
const FEW_FILES = 3;

export function ChangesScreen({ id }: { id: string }): VNode {
  const relay = useRelay();
  const [refreshes, setRefreshes] = useState(0);
  const refresh = (): void => setRefreshes((times) => times + 1);
  const { discard, isBusy, outcome } = useDiscarding(id, refresh);
  const reminder = draftReminder(relay, id);
  const turnState = relay.overview.conversations.value.get(id)?.state;
  const changes = useResource(() => relay.call("GET /api/conversations/:id/changes", { params: { id } }), {
    key: id,
    refreshOn: `${turnState} ${refreshes}`,
  });
  return (
    <Screen
      title="Changes"
      parent={`/c/${id}`}
      dock={
        <div class="stack">
          {outcome}
          {reminder}
          <ShipBar conversationId={id} refreshOn={changes.value} />
        </div>
      }
    >
      <fieldset class="discardable" disabled={isBusy}>
        <Fetched from={changes}>
          {(value) => <Listing conversationId={id} changes={value} onRefresh={refresh} onDiscard={discard} />}
        </Fetched>
      </fieldset>
    </Screen>
  );
}

interface ListingProps {
  conversationId: string;
  changes: Changes;
  onRefresh(): void;
  onDiscard: Discard;
}

function Listing({ conversationId, changes, onRefresh, onDiscard }: ListingProps): VNode {
  if (!changes.repository) {
    return (
      <Empty title="This folder is not a git repository">
        <p>
          Changes are measured from the last commit. Ask the agent to run <code>git init</code> and commit.
        </p>
      </Empty>
    );
  }
  const { branch, commit, files, omitted } = changes;
  return (
    <>
      <div class="changes-summary">
        <p class="row-text">
          <b>{branch ?? `Detached at ${commit}`}</b>
          <small>
            <Totals files={files} omitted={omitted} />
            {!commit && " · no commits yet"}
          </small>
        </p>
        <button type="button" class="button plain" onClick={onRefresh}>
          Refresh
        </button>
      </div>
      <div class="group changed-files">
        {files.map((file) => (
          <ChangedFileView
            key={file.path}
            conversationId={conversationId}
            file={file}
            onDiscard={onDiscard}
            startsOpen={files.length <= FEW_FILES}
          />
        ))}
      </div>
      {omitted > 0 && (
        <p class="hint">And {count(omitted, "more file")}. Ignore or commit some to see the rest.</p>
      )}
      {files.length === 0 ? (
        <Empty title="Nothing has changed since the last commit" />
      ) : (
        <p class="hint">Tap a line to comment on it.</p>
      )}
    </>
  );
}
