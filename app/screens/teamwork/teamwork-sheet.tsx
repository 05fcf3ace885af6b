import type { VNode } from "preact";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { WatchSummary } from "../../../shared/features/teamwork.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty, Problem } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Revocable } from "../../ui/revocable.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { NEW_SCHEDULE, schedulePath } from "../schedules/paths.ts";
import { ScheduleRows } from "../schedules/schedule-list.tsx";
import { eventInWords } from "./event-lines.ts";

export function TeamworkSheet({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose(): void;
}): VNode {
  const relay = useRelay();
  const params = { id: conversation.id };
  const lists = useResource(() => relay.call("GET /api/conversations/:id/teamwork", { params }), {
    topic: "teamwork",
    refreshOn: `${relay.overview.revisions.value.schedules} ${conversation.state}`,
  });
  const action = useAction();
  return (
    <Sheet title="Watches and schedules" onClose={onClose}>
      <Fetched from={lists}>
        {({ watches, schedules }) => (
          <>
            {watches.length + schedules.length === 0 && (
              <Empty title="Nothing will wake this agent">
                <p>
                  Schedule a message to it. With agent sessions on in Settings → Relays, you can also ask it
                  to watch other sessions.
                </p>
              </Empty>
            )}
            <ul class="group">
              {watches.map((watch) => (
                <WatchRow key={watch.id} watch={watch} />
              ))}
            </ul>
            {schedules.map((schedule) => (
              <ScheduleRows key={schedule.id} schedule={schedule} />
            ))}
          </>
        )}
      </Fetched>
      {!conversation.archived && (
        <a
          class="button primary"
          href={relay.link(schedulePath(NEW_SCHEDULE, { conversation: conversation.id }))}
        >
          Schedule a message
        </a>
      )}
      {conversation.startedByAgent && (
        <div class="group">
          <Option
            type="checkbox"
            label="May start sessions of its own"
            description="An agent started this conversation, so at first it may not."
            checked={conversation.mayStart}
            onChange={(mayStart) =>
              action.run(() => relay.call("PATCH /api/conversations/:id", { params, body: { mayStart } }))
            }
          />
        </div>
      )}
      <Problem>{action.problem}</Problem>
    </Sheet>
  );
}

function WatchRow({
  watch: { id, relay: peer, sessions, events, heldCount, linkLost },
}: {
  watch: WatchSummary;
}): VNode {
  const relay = useRelay();
  const watched = sessions === "all" ? "every session" : sessions.join(", ") || "this relay";
  const facts = [
    linkLost && "Link lost",
    heldCount > 0 && `${count(heldCount, "event")} held`,
    `Wakes on: ${events.map(eventInWords).join(", ").toLowerCase()}`,
  ];
  return (
    <Revocable
      title={`Watching ${watched}${peer ? ` on ${peer}` : ""}`}
      verb="End"
      effect="These events no longer wake the agent, and any that are held are dropped."
      onRevoke={() => relay.call("DELETE /api/watches/:id", { params: { id } })}
    >
      {facts.filter(Boolean).join(" · ")}
    </Revocable>
  );
}
