// The page's side of the outbox: what waits in it, as a signal, and when to try again.
import { batch, computed, signal } from "@preact/signals";
import { inBackground } from "./background.ts";
import { draftKeys, readDraft, writeDraft } from "./drafts.ts";
import { enqueue, flush, type OutboxChange, readOutbox, SYNC_TAG, sendAhead, watchOutbox } from "./outbox.ts";
import { type Command, type EntryOf, OUTBOX_VERSION, type OutboxEntry } from "./outbox-format.ts";
import { cacheOverview, currentPlace, removeCard } from "./overview.ts";
import { noteSettled, ownAnswers } from "./receipts.ts";
import { isRefusal } from "./request.ts";
import { connection, relayFault, signedOut, watchSignIn } from "./session.ts";

const HANDOVER = "handover:";
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

/** Oldest first. */
export const outbox = signal<OutboxEntry[]>([]);
export const waitingCount = computed(() => outbox.value.filter((entry) => !entry.refusal).length);

/** Commands on their way into the outbox, which are shown as if they were there. */
const arriving = new Map<string, OutboxEntry>();
let failures = 0;
let retry: number | undefined;

export function entriesOf<Type extends Command["type"]>(
  type: Type,
  conversationId?: string,
): EntryOf<Type>[] {
  const ofType = outbox.value.filter((entry): entry is EntryOf<Type> => entry.type === type);
  return ofType.filter((entry) => conversationId === undefined || entry.conversationId === conversationId);
}

/**
 * Resolves once the command is stored, and throws if it cannot be. IndexedDB writes take a moment,
 * so a draft holds the command until then: the caller may clear what was typed at once.
 */
export async function send(given: Command): Promise<void> {
  const isNext = outbox.value.every((each) => each.refusal || each.conversationId !== given.conversationId);
  const canLeave = isNext && connection.value === "live" && navigator.onLine;
  const command = {
    ...given,
    seen: currentPlace()?.cursor,
    ...(given.type === "answer" && { unsent: !canLeave }),
  };
  const entry = { ...command, version: OUTBOX_VERSION };
  writeDraft(HANDOVER + command.id, command);
  // An agent is waiting for an answer, and the draft keeps it as well as the outbox would.
  if (command.type === "answer" && canLeave) sendAhead(command);
  arriving.set(command.id, entry);
  show(outbox.value);
  try {
    await enqueue(command);
  } finally {
    writeDraft(HANDOVER + command.id, undefined);
    arriving.delete(command.id);
    inBackground("read the outbox", refresh());
  }
  sendWaiting();
}

/** Flushes the outbox now, and keeps trying for as long as anything waits. */
export function sendWaiting(): void {
  clearTimeout(retry);
  if (!signedOut.value) inBackground("send what waits", flushAndRetry());
}

async function flushAndRetry(): Promise<void> {
  const noteFailure = watchSignIn();
  const heldBackBy = await flush();
  heldBackBy.forEach(noteFailure);
  const fault = heldBackBy.find((failure) => isRefusal(failure, "internal"));
  if (fault || failures > 0) relayFault.value = fault?.message;
  if (heldBackBy.length === 0 || signedOut.value) {
    failures = 0;
    return;
  }
  clearTimeout(retry);
  retry = setTimeout(sendWaiting, Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
  inBackground("arrange to send in the background", requestBackgroundSync());
}

/** Lets the service worker send after the app is closed. Only Chromium offers this. */
async function requestBackgroundSync(): Promise<void> {
  type WithSync = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };
  const registration: WithSync | undefined = await navigator.serviceWorker?.ready;
  await registration?.sync?.register(SYNC_TAG);
}

function show(stored: OutboxEntry[]): void {
  const unstored = [...arriving.values()].filter(({ id }) => !stored.some((entry) => entry.id === id));
  outbox.value = [...stored, ...unstored];
  for (const entry of entriesOf("answer")) ownAnswers.add(entry.id);
}

async function refresh(): Promise<void> {
  show(await readOutbox());
}

function applyChange({ sent, card }: OutboxChange): void {
  if (sent?.type === "answer") ownAnswers.add(sent.id);
  if (card) {
    batch(() => {
      removeCard(card);
      noteSettled(card);
    });
    cacheOverview();
  }
  inBackground("read the outbox", refresh());
}

/** Also stores any command that a page was handing over when it closed. */
export async function startSending(): Promise<void> {
  watchOutbox(applyChange);
  for (const key of draftKeys(HANDOVER)) {
    const command = readDraft<Command>(key);
    if (command) await enqueue(command);
    writeDraft(key, undefined);
  }
  await refresh();
}
