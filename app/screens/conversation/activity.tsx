import type { VNode } from "preact";
import type { Conversation, StalledOn } from "../../../shared/conversations/conversations.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Spinner } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { duration, formatTime, now } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";
import { OpenInTerminal } from "../handover/terminal.tsx";
import { unsend } from "./outbox-commands.ts";

/** More than the ten seconds by which `lastOutputAt` may lag. */
const QUIET_AFTER_MS = 15_000;

const STALLED_PART: Record<StalledOn, string> = { idle: "Agent", model: "Model", tool: "Tool" };

interface Props {
  conversation: Conversation;
  lastEventAt(): number;
}

/** What the agent is doing, and Stop: for its turn, a wait on a usage limit, or its background tasks and timers. */
export function Activity({ conversation, lastEventAt }: Props): VNode | null {
  const relay = useRelay();
  const { id: conversationId, turn, pausedUntil, lent, runningTasks } = conversation;
  const action = useAction();
  if (lent) return <OpenInTerminal conversationId={conversationId} />;
  if (!turn && !pausedUntil && runningTasks === 0) return null;
  const tasks = (!turn && !pausedUntil) || undefined;
  const stopping =
    turn?.stopping || relay.outbox.entriesOf("stop", conversationId).some(({ refusal }) => !refusal);

  function stop(): Promise<unknown> {
    // Waiting messages go back to the composer. They would reach the relay before the Stop, and could start a
    // turn.
    const unsent = relay.outbox.entriesOf("message", conversationId).filter(({ refusal }) => !refusal);
    return Promise.all([
      ...unsent.toReversed().map((entry) => unsend(relay, entry)),
      relay.outbox.send({ type: "stop", id: newId(), conversationId, turnId: turn?.id, hold: true, tasks }),
    ]);
  }

  function describe(): VNode | string | undefined {
    if (action.problem) return action.problem;
    if (stopping) return relay.connection.value === "offline" ? "Stops once online" : "Stopping…";
    if (!turn)
      return pausedUntil && <span class="warning">Usage limit · goes on at {formatTime(pausedUntil)}</span>;
    if (relay.connection.value === "offline" || conversation.state === "waiting") return undefined;
    return (
      <Working since={() => Math.max(Date.parse(turn.lastOutputAt), lastEventAt())} stalled={turn.stalled} />
    );
  }

  return (
    <>
      <p class="activity">{describe()}</p>
      <button type="button" class="chip" disabled={stopping} onClick={() => action.run(stop)}>
        <Icon name="stop" /> {tasks ? "Stop tasks" : "Stop"}
      </button>
    </>
  );
}

function Working({ since, stalled }: { since(): number; stalled?: StalledOn }): VNode {
  const quietFor = now.value - since();
  if (stalled) {
    return (
      <span class="warning">
        <b role="status">Stalled?</b> {STALLED_PART[stalled]} silent for {duration(quietFor)}
      </span>
    );
  }
  return (
    <>
      <Spinner /> {quietFor < QUIET_AFTER_MS ? "Working…" : `No output for ${duration(quietFor)}`}
    </>
  );
}
