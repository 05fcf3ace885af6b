// The page's side of the outbox: what waits in it, as a signal, and when to try again.
import { batch, computed, signal } from "@preact/signals";
import { backoff } from "../../shared/backoff.ts";
import { afterAnswerHasGone, letAnswerGoFirst } from "./answer-first.ts";
import { inBackground } from "./background.ts";
import { isRefusal } from "./client.ts";
import { type Drafts, NEW_CONVERSATION } from "./drafts.ts";
import { type Outbox, type OutboxChange, SYNC_TAG } from "./outbox.ts";
import { OUTBOX_VERSION, type OutboxCommand, type OutboxEntry, type OutboxEntryOf } from "./outbox-format.ts";
import type { Overview } from "./overview.ts";
import type { Receipts } from "./receipts.ts";
import type { Session } from "./session.ts";

/** Begins the key of the draft that holds a command while it is being written to the outbox. */
const BACKUP_DRAFT = "handover:";
const retryDelay = backoff(500, 15_000);

export interface Clock {
  /** Returns the function that cancels the timer. */
  after(delayMs: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  after(delayMs, action) {
    const timer = setTimeout(action, delayMs);
    return () => clearTimeout(timer);
  },
};

interface Dependencies {
  stored: Outbox;
  session: Session;
  drafts: Drafts;
  overview: Overview;
  receipts: Receipts;
  clock: Clock;
}

export type PageOutbox = ReturnType<typeof createPageOutbox>;

export function createPageOutbox({ stored, session, drafts, overview, receipts, clock }: Dependencies) {
  /** Oldest first. */
  const entries = signal<OutboxEntry[]>([]);
  const waiting = computed(() => entries.value.filter((entry) => !entry.refusal));

  /** Commands on their way into the outbox, which are shown as if they were there. */
  const arriving = new Map<string, OutboxEntry>();
  let failures = 0;
  let cancelRetry: (() => void) | undefined;

  function entriesOf<Type extends OutboxCommand["type"]>(
    type: Type,
    conversationId?: string,
  ): OutboxEntryOf<Type>[] {
    const ofType = entries.value.filter((entry): entry is OutboxEntryOf<Type> => entry.type === type);
    return ofType.filter((entry) => conversationId === undefined || entry.conversationId === conversationId);
  }

  /** Whether the relay has yet to make this conversation. */
  function isUnmade(conversationId: string): boolean {
    return conversationId === NEW_CONVERSATION || entriesOf("create", conversationId).length > 0;
  }

  /**
   * Resolves once the command is stored, and throws if it cannot be. IndexedDB writes take a moment,
   * so a draft holds the command until then: the caller may clear what was typed at once. A draft cannot hold
   * `files`, so with those the caller must wait.
   */
  async function send(given: OutboxCommand): Promise<void> {
    const isNext = entries.value.every(
      (each) => each.refusal || each.conversationId !== given.conversationId,
    );
    const canLeave = isNext && session.connection.value === "live" && navigator.onLine;
    const command = {
      ...given,
      seen: overview.position()?.cursor,
      ...(given.type === "answer" && { unsent: !canLeave }),
    };
    const entry = { ...command, version: OUTBOX_VERSION };
    if (!("files" in command)) drafts.write(BACKUP_DRAFT + command.id, command);
    // An agent is waiting for the answer, and the draft has saved it, so the request need not wait for IndexedDB.
    if (command.type === "answer" && canLeave) {
      stored.sendEarly(command);
      letAnswerGoFirst();
    }
    arriving.set(command.id, entry);
    show(entries.value);
    try {
      await afterAnswerHasGone();
      await stored.enqueue(command);
    } finally {
      drafts.write(BACKUP_DRAFT + command.id, undefined);
      arriving.delete(command.id);
      inBackground("read the outbox", refresh());
    }
    sendWaiting();
  }

  /** Flushes the outbox now, and keeps trying for as long as anything waits. */
  function sendWaiting(): void {
    cancelRetry?.();
    if (!session.signedOut.value) inBackground("send what waits", flushAndRetry());
  }

  async function flushAndRetry(): Promise<void> {
    const noteFailure = session.watchSignIn();
    const heldBackBy = await stored.flush();
    heldBackBy.forEach(noteFailure);
    const fault = heldBackBy.find((failure) => isRefusal(failure, "internal"));
    if (fault || failures > 0) session.fault.value = fault?.message;
    if (heldBackBy.length === 0 || session.signedOut.value) {
      failures = 0;
      return;
    }
    cancelRetry?.();
    cancelRetry = clock.after(retryDelay(failures++), sendWaiting);
    inBackground("arrange to send in the background", requestBackgroundSync());
  }

  function show(saved: OutboxEntry[]): void {
    const unstored = [...arriving.values()].filter(({ id }) => !saved.some((entry) => entry.id === id));
    entries.value = [...saved, ...unstored];
    for (const entry of entriesOf("answer")) receipts.ownAnswers.add(entry.id);
  }

  async function refresh(): Promise<void> {
    show(await stored.read());
  }

  function applyChange({ sent, card, conversation, changed }: OutboxChange): void {
    if (changed) overview.applyReply(changed);
    if (conversation) overview.addConversations([conversation]);
    if (sent?.type === "answer") receipts.ownAnswers.add(sent.id);
    if (card) {
      batch(() => {
        if (sent?.type === "answer" && sent.mode) overview.applyPlanReply(card, sent.mode);
        overview.removeCard(card);
        receipts.noteSettled(card);
      });
      overview.saveToCache();
    }
    inBackground("read the outbox", refresh());
  }

  /** Also stores any command that an earlier page had saved only as a draft when it closed. */
  async function start(): Promise<void> {
    stored.watch(applyChange);
    for (const key of drafts.keys(BACKUP_DRAFT)) {
      const command = drafts.read<OutboxCommand>(key);
      if (command) await stored.enqueue(command);
      drafts.write(key, undefined);
    }
    await refresh();
  }

  const { discard, retry, takeBackAnswer, clear, watch } = stored;
  return {
    entries,
    waiting,
    entriesOf,
    isUnmade,
    send,
    sendWaiting,
    start,
    discard,
    retry,
    takeBackAnswer,
    clear,
    watch,
  };
}

/** Lets the service worker send after the app is closed. Only Chromium offers this. */
async function requestBackgroundSync(): Promise<void> {
  type WithSync = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };
  const registration: WithSync | undefined = await navigator.serviceWorker?.ready;
  await registration?.sync?.register(SYNC_TAG);
}
