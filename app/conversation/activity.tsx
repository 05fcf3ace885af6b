import type { VNode } from "preact";
import type { Conversation, Turn, TurnPhase } from "../../shared/conversations.ts";
import { Lent } from "../handover/lent.tsx";
import { inBackground } from "../sync/background.ts";
import { newId } from "../sync/id.ts";
import { connection } from "../sync/live.ts";
import { discard } from "../sync/outbox.ts";
import { entriesOf, send } from "../sync/sending.ts";
import { call } from "../sync/session.ts";
import { Spinner } from "../ui/feedback.tsx";
import { Icon } from "../ui/icon.tsx";
import { duration, moment, now } from "../ui/time.ts";
import { useAction } from "../ui/use-action.ts";
import { unsend } from "./send-message.ts";

/** More than the ten seconds by which `lastOutputAt` may lag. */
const QUIET_AFTER_MS = 15_000;

const SILENT_PARTY: Record<TurnPhase, string> = { idle: "Agent", model: "Model", tool: "Tool" };

interface Props {
  conversation: Conversation;
  heardAt(): number;
}

/** What the agent is doing, and Stop. */
export function Activity({ conversation, heardAt }: Props): VNode | null {
  const { id, turn, pausedUntil, lent, runningTasks } = conversation;
  if (lent) return <Lent conversationId={id} />;
  if (turn) return <Running conversation={conversation} heardAt={heardAt} turn={turn} />;
  if (pausedUntil) return <BetweenTurns id={id} note={`Usage limit · goes on at ${moment(pausedUntil)}`} />;
  return runningTasks > 0 ? <BetweenTurns id={id} tasks /> : null;
}

/** Stop for a wait on a usage limit, or for the agent's background tasks and timers. */
function BetweenTurns({ id, note, tasks }: { id: string; note?: string; tasks?: boolean }): VNode {
  const action = useAction();
  const stop = (): Promise<unknown> =>
    call("POST /api/conversations/:id/stop", { params: { id }, body: { id: newId(), hold: true, tasks } });
  const warning = action.problem ?? note;
  return (
    <>
      <p class={warning ? "activity warning" : "activity"}>{warning}</p>
      <button type="button" class="chip" disabled={action.busy} onClick={() => action.run(stop)}>
        <Icon name="stop" /> {tasks ? "Stop tasks" : "Stop"}
      </button>
    </>
  );
}

function Running({ conversation, heardAt, turn }: Props & { turn: Turn }): VNode {
  const action = useAction();
  const stops = entriesOf("stop", conversation.id);
  const refused = stops.filter((entry) => entry.refusal);
  const stopping = turn.stopping || stops.some((entry) => entry.turnId === turn.id && !entry.refusal);
  const problem = action.problem ?? refused.find((entry) => entry.turnId === turn.id)?.refusal?.message;

  async function stop(): Promise<void> {
    // These would reach the relay before the Stop does, and one could begin a turn that it does not name.
    const unsent = entriesOf("message", conversation.id).filter(({ refusal }) => !refusal);
    await Promise.all([
      ...unsent.toReversed().map(unsend),
      send({ type: "stop", id: newId(), conversationId: conversation.id, turnId: turn.id, hold: true }),
    ]);
    inBackground("tidy the outbox", Promise.all(refused.map(discard)));
  }

  function describe(): VNode | string | undefined {
    if (problem) return problem;
    if (connection.value === "offline") return stopping ? "Stops once online" : undefined;
    if (stopping) return "Stopping…";
    if (conversation.state === "waiting") return undefined;
    return (
      <Working since={() => Math.max(Date.parse(turn.lastOutputAt), heardAt())} stalled={turn.stalled} />
    );
  }

  return (
    <>
      <p class="activity">{describe()}</p>
      <button type="button" class="chip" disabled={stopping} onClick={() => action.run(stop)}>
        <Icon name="stop" /> Stop
      </button>
    </>
  );
}

function Working({ since, stalled }: { since(): number; stalled?: TurnPhase }): VNode {
  const quietFor = now.value - since();
  if (stalled) {
    return (
      <span class="warning">
        <b role="status">Stalled?</b> {SILENT_PARTY[stalled]} silent for {duration(quietFor)}
      </span>
    );
  }
  return (
    <>
      <Spinner /> {quietFor < QUIET_AFTER_MS ? "Working…" : `No output for ${duration(quietFor)}`}
    </>
  );
}
