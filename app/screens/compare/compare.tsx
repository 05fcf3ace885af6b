import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import { relayOf } from "../../relay/relays.ts";
import { Empty } from "../../ui/feedback.tsx";
import { useLocation } from "../../ui/location.ts";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { Confirm } from "../../ui/sheet.tsx";
import { useKeptPlace } from "../changes/place.ts";
import { fetchPage, listed } from "../home/listing.ts";
import { WaitingRows } from "../new/waiting.tsx";
import { Candidate } from "./candidate.tsx";
import { isComparable } from "./compare-path.ts";

/** The conversations of a group that have worktrees, side by side. */
export function Compare(): VNode {
  const relay = useRelay();
  const { query, route } = useLocation();
  const group = query.group ?? "";
  const [kept, setKept] = useState<Conversation>();
  const inPage = useKeptPlace(`compare ${group}`);
  const fetched = useResource(
    () => Promise.all([false, true].map((archived) => fetchPage(relay, { group, archived }))),
    { key: group },
  );
  // By age, so that none changes its place while they work.
  const all = listed({ group }, undefined)
    .filter(({ id }) => relayOf(id) === relay)
    .filter(isComparable)
    .sort((a, b) => Number(a.archived) - Number(b.archived) || a.createdAt.localeCompare(b.createdAt));
  const isWaiting = relay.outbox.entriesOf("create").some(({ conversation }) => conversation.group === group);
  const active = all.filter(({ archived }) => !archived);
  const others = active.filter(({ id }) => id !== kept?.id);
  const isDecided = others.length === 0 || others.length === active.length;
  useEffect(() => {
    if (isDecided) setKept(undefined);
  }, [isDecided]);

  async function keep({ id }: Conversation): Promise<void> {
    // Another device may have archived it, and this one not have heard yet.
    await relay.call("PATCH /api/conversations/:id", { params: { id }, body: { archived: false } });
    for (const other of others)
      await relay.call("PATCH /api/conversations/:id", {
        params: { id: other.id },
        body: { archived: true },
      });
    route(`/c/${id}`);
  }

  return (
    <Screen title="Compare">
      <div ref={inPage} class="compared-task">
        {group}
      </div>
      {all.map((conversation) => (
        <Candidate
          key={conversation.id}
          conversation={conversation}
          onKeep={active.length > 1 ? () => setKept(conversation) : undefined}
        />
      ))}
      <WaitingRows group={group} />
      {all.length === 0 && !isWaiting && (
        <Fetched from={fetched}>
          {() => (
            <Empty title="Nothing to compare">
              <p>No conversation of this group has a worktree. In New, choose “Compare several agents”.</p>
            </Empty>
          )}
        </Fetched>
      )}
      {kept && (
        <Confirm
          title={`Keep the work of ${kept.providerLabel}?`}
          verb={others.length === 1 ? "Archive the other" : "Archive the others"}
          onConfirm={() => keep(kept)}
          onClose={() => setKept(undefined)}
        >
          This stops and archives{" "}
          {new Intl.ListFormat("en").format(
            others.map(({ providerLabel, branch }) =>
              branch ? `${providerLabel} (${branch})` : providerLabel,
            ),
          )}
          . No work is lost, committed or not: a message to an archived conversation brings its files back.
          The kept work stays on its branch, and is not merged.
        </Confirm>
      )}
    </Screen>
  );
}
