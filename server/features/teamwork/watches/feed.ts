// Turns this relay's event log into the feed that watches read.
import type { Task } from "../../../../shared/agents/agent.ts";
import { DISMISSED, type SettledCard, WITHDRAWN } from "../../../../shared/cards/cards.ts";
import { maskSecrets } from "../../../platform/config/mask-secrets.ts";
import { isNotable, type LogEntry, type NotableEvent } from "../../../platform/store/event-log.ts";
import { nextBatch } from "../../../platform/store/next-batch.ts";
import type { TeamworkDeps } from "../deps.ts";
import { maskAndClip, withoutTokens } from "../masking.ts";
import { stateOf } from "../sessions.ts";
import { REPLY_CHARACTERS } from "../wire.ts";
import { type EventType, type Feed, type FeedEvent, type FeedRequest, turnKey } from "./feed-schema.ts";

const BATCH = 100;
const FIELD_CHARACTERS = 4000;

type EventDetails = Pick<FeedEvent, "key" | "fields" | "text"> & { type: EventType | "gone" };

/** A long poll: returns at once if there are events after the cursor, and otherwise waits up to `holdMs` for one. */
export async function readFeed(
  deps: TeamworkDeps,
  { cursor: given, holdMs }: FeedRequest,
  signal: AbortSignal,
): Promise<Feed> {
  const { events } = deps;
  // A power cut can lose the end of the log, so a peer's cursor may be past it.
  const from = Math.min(given, events.latest());
  if (holdMs > 0 && events.notableAfter(from, 1).length === 0) {
    await nextBatch(events, ({ relay }) => relay.some(({ event }) => isNotable(event)), signal, holdMs);
  }
  signal.throwIfAborted();
  const entries = events.notableAfter(from, BATCH);
  return withoutTokens({
    cursor: entries.at(-1)?.cursor ?? from,
    happenings: entries.flatMap((entry) => toFeedEvent(deps, entry) ?? []),
    working: entries.length < BATCH ? working(deps) : undefined,
  });
}

function working(deps: TeamworkDeps): Feed["working"] {
  const { read } = deps.conversations;
  return read
    .active()
    .filter(({ id }) => stateOf(deps, id) !== "idle")
    .map(({ id: session, title }) => {
      const silence = read.silence(session);
      const quietSince = silence?.isExcused ? undefined : silence?.since;
      return {
        session,
        title,
        quietSince,
        quietMs: quietSince && Date.now() - quietSince,
      };
    });
}

function toFeedEvent(deps: TeamworkDeps, { cursor, event }: LogEntry<NotableEvent>): FeedEvent | undefined {
  const session = "card" in event ? event.card.conversationId : event.conversationId;
  const details = describeEvent(deps, event);
  return (
    details && {
      cursor,
      session,
      title: deps.conversations.read.records({ id: session })[0]?.title ?? "",
      ...details,
    }
  );
}

function describeEvent(deps: TeamworkDeps, event: NotableEvent): EventDetails | undefined {
  switch (event.type) {
    case "card_opened": {
      const { id, kind, question, choices, blocking } = event.card;
      const labels = kind === "question" ? choices.map(({ label }) => label).join(" | ") : undefined;
      const fields = {
        question_id: id,
        kind: blocking ? kind : "ask",
        question: fieldOf(question),
        choices: fieldOf(labels),
      };
      return { type: "question_asked", key: `asked/${id}`, fields };
    }
    case "card_settled":
      return describeSettled(deps, event.card);
    case "turn_ended": {
      const { turnId, outcome } = event;
      const fields = { message_id: turnId, status: outcome };
      if (outcome === "failed" || outcome === "interrupted") {
        return { type: "error", key: turnKey(turnId), fields: { ...fields, error: fieldOf(event.summary) } };
      }
      const text = maskAndClip(
        deps.conversations.read.turn(turnId)?.closingText ?? event.summary,
        REPLY_CHARACTERS,
      );
      return { type: "turn_end", key: turnKey(turnId), fields, text };
    }
    case "task": {
      const { taskId, task } = event;
      const text = fieldOf(maskSecrets([task.title, task.output].filter(Boolean).join(": ")));
      return {
        type: taskEvent(task),
        key: `task/${taskId}/${task.status}`,
        fields: { task_id: taskId },
        text,
      };
    }
    case "terminal_waiting":
    case "checks_ended":
      return undefined;
    case "conversation_archived":
    case "conversation_deleted":
      return { type: "gone", key: "gone", fields: {} };
  }
}

function describeSettled({ cards }: TeamworkDeps, card: SettledCard): EventDetails | undefined {
  // A settled card is announced again each time its delivery changes. Only the first announcement is an event.
  if (card.delivery && card.delivery !== "pending") return undefined;
  const outcome = card.blocking ? undefined : cards.requestOf(card.id)?.outcome;
  return {
    type: "question_answered",
    key: `answered/${card.id}`,
    fields: {
      question_id: card.id,
      status: card.reason === WITHDRAWN ? "withdrawn" : card.status,
      question: fieldOf(card.question),
      answer: fieldOf(card.answer),
      choice: outcome?.kind === "answers" ? outcome.answers[0]?.choices[0] : undefined,
      dismissed: card.reason === DISMISSED ? "true" : undefined,
      via: card.answeredBy,
    },
  };
}

function taskEvent({ status, kind }: Task): EventType {
  if (status === "running") return "task_started";
  if (status === "failed") return "task_failed";
  return kind === "subagent" && status === "done" ? "subagent_finished" : "task_finished";
}

function fieldOf(text: string | undefined): string | undefined {
  return text ? maskAndClip(text, FIELD_CHARACTERS) : undefined;
}
