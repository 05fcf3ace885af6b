// A tap on a notification, or on one of its buttons.
import type { Answer } from "../../shared/cards/cards.ts";
import { messageOf } from "../../shared/http/errors.ts";
import { withoutButtons } from "../../shared/sync/push.ts";
import { type Outbox, SYNC_TAG } from "../relay/outbox.ts";
import type { OutboxCommand, OutboxEntry } from "../relay/outbox-format.ts";
import { closeWhere, type NotificationData, show } from "./notifications.ts";
import { outboxOf } from "./outboxes.ts";
import { uncacheCard } from "./pushed-cards.ts";

declare const self: ServiceWorkerGlobalScope & {
  registration: { sync?: { register(tag: string): Promise<void> } };
};

type AnswerCommand = OutboxCommand & { type: "answer" };

/** A browser lets a window open only for a few seconds after a click, so sending is not awaited for longer. */
const SEND_WAIT_MS = 4000;

/** For another machine's card, either that machine or this device may be the one that is away. */
function queued(machineId: string | undefined): string {
  const why = machineId ? "That machine cannot be reached" : "You are offline";
  return `${why}. Answer queued — it will send when the connection returns.`;
}

export async function onNotificationClick(
  event: NotificationEvent & { reply?: string | null },
): Promise<void> {
  const data: NotificationData = event.notification.data;
  event.notification.close();
  const command = commandOf(data, event.action, event.reply?.trim());
  if (!command) return open(data.message.path);

  const problem = await answer(data.message.card?.machineId, command).catch(
    (error: unknown) => `Your answer was not sent: ${messageOf(error)}`,
  );
  if (!problem) return data.message.card && uncacheCard(data.message.card);
  const explained = show(withoutButtons({ ...data.message, body: problem }), { silent: true });
  await Promise.all([explained, open(data.message.path).catch(reportError)]);
}

/**
 * Closes the "Answer queued" notifications whose answers no longer wait. If the relay refused one, its
 * notification shows the reason instead. Resolves with the ids of their cards.
 */
export async function closeSent(machineId: string | undefined): Promise<string[]> {
  const answers = (await outboxOf(machineId).read()).filter((entry) => entry.type === "answer");
  const waiting = answers.filter((entry) => !entry.refusal).map((entry) => entry.cardId);
  const closed = await closeWhere(
    ({ body, tag, card }) =>
      body === queued(machineId) && card?.machineId === machineId && !waiting.includes(tag),
  );
  for (const message of closed) {
    const refusal = answers.findLast((entry) => entry.cardId === message.tag)?.refusal;
    if (refusal) await show({ ...message, body: refusal.message }, { silent: true });
  }
  return closed.map(({ tag }) => tag);
}

/** With the app closed, only a notification can say that the relay refused what had waited. */
export async function showRefusals(outbox: Outbox, waited: OutboxEntry[]): Promise<void> {
  if (Notification.permission !== "granted") return;
  const pages = await self.clients.matchAll({ type: "window" });
  if (pages.some((page) => page.visibilityState === "visible")) return;
  for (const entry of await outbox.read()) {
    const { id, type, refusal, takenBack } = entry;
    if (!refusal || takenBack || !waited.some((each) => each.id === id)) continue;
    if (type !== "answer" && type !== "message" && type !== "create") continue;
    const tag = entry.type === "answer" ? entry.cardId : id;
    const body = "Open Beckon to see why. What you wrote is kept.";
    const title = type === "create" ? "Your conversation was not started" : `Your ${type} was not sent`;
    await show({ type: "show", tag, title, body, path: "/", openCards: 0 });
  }
}

/** Typed text comes with an empty action on some systems, so it is looked at first. */
function commandOf(
  { message, answerIds }: NotificationData,
  action: string,
  reply?: string,
): AnswerCommand | undefined {
  if (!message.card) return undefined;
  const { id: cardId, conversationId, buttons } = message.card;
  const command = (id: string, given: Answer): AnswerCommand => ({
    type: "answer",
    id,
    conversationId,
    cardId,
    question: message.body,
    answer: given,
    unsent: true,
  });
  if (reply) return command(crypto.randomUUID(), { text: reply });
  const index = Number.parseInt(action, 10);
  const [id, label] = [answerIds[index], buttons[index]];
  return id && label ? command(id, { choices: [label] }) : undefined;
}

/** Stores and sends the answer. Resolves with a message for the owner if the relay does not have it. */
async function answer(machineId: string | undefined, command: AnswerCommand): Promise<string | undefined> {
  const outbox = outboxOf(machineId);
  await outbox.enqueue(command);
  await Promise.race([outbox.flush(), new Promise((resolve) => setTimeout(resolve, SEND_WAIT_MS))]);
  const entry = (await outbox.read()).find(({ id }) => id === command.id);
  if (!entry) return undefined;
  if (entry.refusal) return entry.refusal.message;
  await self.registration.sync?.register(SYNC_TAG).catch(reportError);
  return queued(machineId);
}

async function open(path: string): Promise<void> {
  const [page] = await self.clients.matchAll({ type: "window" });
  if (page) await Promise.all([page.focus(), page.navigate(path)]);
  else await self.clients.openWindow(path);
}
