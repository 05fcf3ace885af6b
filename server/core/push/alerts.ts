import type { Conversation } from "../../../shared/conversations/conversations.ts";
import {
  type EventLog,
  isNotable,
  type LogEntry,
  type NotableEvent,
} from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import type { Presence } from "../sync/presence.ts";
import {
  awaitsOwner,
  cardContent,
  checksContent,
  type PushContent,
  turnContent,
  waitingContent,
  withResults,
} from "./messages.ts";
import type { Outgoing } from "./outgoing.ts";
import { nextStep, type Stage } from "./timing.ts";

interface AlertsOptions {
  store: Store;
  events: EventLog;
  alarms: Alarms;
  outgoing: Outgoing;
  presence: Presence;
  findConversation(id: string): Conversation | undefined;
  isFinishing(conversationId: string): boolean;
  reminderSeconds(): number;
}

/** A turn's changed lines are counted just after it ends, and its notification waits for them. */
const RESULTS_WAIT = { mostMs: 10_000, lookEveryMs: 100 };

/** `quietUntil` is that of its session in a terminal. */
type Subject = PushContent & { quietUntil?: string };

interface AlertRow {
  id: string;
  conversation_id: string;
  cursor: number;
  stage: Stage;
  since: number;
  reminded: number;
  subject: string;
}

/**
 * Follows the event log from a stored cursor. Stores an alert for each card, ended turn or result of checks that the owner
 * should hear of, and pushes it when `nextStep` says so.
 */
export function followAlerts(options: AlertsOptions): void {
  const { store, events, alarms, outgoing, presence, findConversation } = options;

  function read(): void {
    store.commit(() => {
      const from = Number(store.constant("push_cursor", () => "0"));
      for (const entry of events.notableAfter(from)) take(entry);
      store.run("UPDATE meta SET value = ? WHERE key = 'push_cursor'", String(events.latest()));
      review();
    }, "lazy");
    // Flush only after reading the log, because a push stored before a restart may be for a card that has
    // closed.
    outgoing.flush();
  }

  function take({ cursor, event }: LogEntry<NotableEvent>): void {
    if (event.type === "card_opened" && (event.card.blocking || event.card.urgent))
      add(event.card.conversationId, cursor, cardContent(event.card, cursor));
    if (event.type === "card_settled") {
      store.run("DELETE FROM alerts WHERE id = ?", event.card.id);
      outgoing.withdraw(event.card.id, event.card.answeredById);
    }
    const waiting = event.type === "terminal_waiting" && findConversation(event.conversationId);
    if (waiting && waiting.terminal?.state === "waiting")
      add(waiting.id, cursor, waitingContent(waiting, cursor, Date.now()));
    if (event.type === "conversation_deleted") outgoing.forget(event.conversationId);
    const checked = event.type === "checks_ended" && findConversation(event.conversationId);
    if (checked) add(checked.id, cursor, checksContent(checked, event.summary, cursor, Date.now()));
    if (event.type !== "turn_ended" || event.outcome === "stopped") return;
    // Another agent started this turn and is told of the result, so the owner needs no push.
    if (event.origin === "agent") return;
    const conversation = findConversation(event.conversationId);
    const topic = event.outcome === "finished" ? "finished" : "failed";
    // If the turn ended with an open card, the work is not finished, and the card has its own notification.
    if (!conversation || (topic === "finished" && conversation.state === "waiting")) return;
    add(conversation.id, cursor, turnContent({ ...event, topic, title: conversation.title }, Date.now()));
  }

  function add(conversationId: string, cursor: number, content: PushContent): void {
    const subject: Subject = {
      ...content,
      quietUntil: findConversation(conversationId)?.terminal?.quietUntil,
    };
    store.run(
      `INSERT OR IGNORE INTO alerts (id, conversation_id, cursor, stage, since, subject)
       SELECT ?, id, ?, 'new', ?, ? FROM conversations WHERE id = ?`,
      ...[content.notification.tag, cursor, Date.now(), JSON.stringify(subject), conversationId],
    );
  }

  function review(): void {
    const wakeTimes = store
      .all<AlertRow>("SELECT * FROM alerts ORDER BY cursor")
      .flatMap((row) => advance(row) ?? []);
    if (wakeTimes.length > 0) alarms.set("push-alerts", Math.min(...wakeTimes), read);
  }

  /** Whether someone at the desk has answered a terminal's prompt, or gone on after its turn. A card closes by itself. */
  function isOvertaken(row: AlertRow, { topic, notification }: PushContent, quietUntil: string): boolean {
    if (topic === "checks" || "card" in notification) return false;
    return findConversation(row.conversation_id)?.terminal?.quietUntil !== quietUntil;
  }

  /** Takes the steps that are due, and returns the time of the next one. */
  function advance(row: AlertRow): number | undefined {
    const { quietUntil, ...content }: Subject = JSON.parse(row.subject);
    if (quietUntil && isOvertaken(row, content, quietUntil)) {
      store.run("DELETE FROM alerts WHERE id = ?", row.id);
      outgoing.withdraw(row.id);
      return undefined;
    }
    const attention = { watchedUntil: presence.watchedUntil(), isSeen: presence.hasSeen(row.cursor) };
    const step = nextStep(
      { ...row, reminded: row.reminded === 1, heldUntil: quietUntil ? Date.parse(quietUntil) : undefined },
      attention,
      options.reminderSeconds() * 1000,
      Date.now(),
    );
    if (step.do === "wait") return step.until;

    const finished =
      content.topic === "finished" && step.do !== "watch" && findConversation(row.conversation_id);
    if (finished && options.isFinishing(finished.id) && Date.now() < row.since + RESULTS_WAIT.mostMs)
      return Date.now() + RESULTS_WAIT.lookEveryMs;
    if (step.do !== "watch") outgoing.add(row.id, finished ? withResults(content, finished) : content);
    if (!awaitsOwner(content)) {
      store.run("DELETE FROM alerts WHERE id = ?", row.id);
      return undefined;
    }
    return advance(
      store.one(
        "UPDATE alerts SET stage = ?, since = ?, reminded = reminded OR ? WHERE id = ? RETURNING *",
        ...[step.do === "watch" ? "watched" : "sent", Date.now(), step.do === "remind", row.id],
      ),
    );
  }

  // Read from an alarm, so that the response which caused the event is sent first, and a failed read is
  // retried.
  const readSoon = (): void => alarms.set("push-alerts", Date.now(), read);
  events.listen(({ relay }) => {
    if (relay.some(({ event }) => isNotable(event))) readSoon();
  });
  presence.listen(() => {
    if (store.get("SELECT 1 FROM alerts")) readSoon();
  });
  readSoon();
}
