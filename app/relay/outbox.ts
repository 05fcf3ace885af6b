// Every prompt, answer, change of mode, Cancel and Stop is stored here before it is sent, and stays until the relay has it.
// Pages and the service worker share it, so nothing here may touch the page.
import type { DBSchema } from "idb";
import type { SettledCard } from "../../shared/cards/cards.ts";
import { Refusal } from "../../shared/http/errors.ts";
import { database } from "./database.ts";
import { type Command, type EntryOf, OUTBOX_VERSION, type OutboxEntry } from "./outbox-format.ts";
import { request, Unreachable } from "./request.ts";

/** The Background Sync tag that asks the service worker to flush. */
export const SYNC_TAG = "outbox";

export interface OutboxChange {
  /** The relay has taken this entry, and it has left the outbox. */
  sent?: OutboxEntry;
  /** The card that an answer settled, or that it lost to. */
  card?: SettledCard;
}

interface OutboxSchema extends DBSchema {
  entries: { key: number; value: OutboxEntry; indexes: { id: string } };
}

const open = database<OutboxSchema>("beckon-outbox", 1, (db) => {
  const entries = db.createObjectStore("entries", { keyPath: "sequence", autoIncrement: true });
  entries.createIndex("id", "id", { unique: true });
});

const CHANNEL = "beckon-outbox";
const announcements = new BroadcastChannel(CHANNEL);

/** Hears of every change, whichever page or worker made it. Returns the function that stops this. */
export function watchOutbox(listener: (change: OutboxChange) => void): () => void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.onmessage = (event: MessageEvent<OutboxChange>) => listener(event.data);
  return () => channel.close();
}

function announce(change: OutboxChange = {}): void {
  announcements.postMessage(change);
}

/** Oldest first. Entries written by a newer version are left for it. */
export async function readOutbox(): Promise<OutboxEntry[]> {
  const entries = await (await open()).getAll("entries");
  return entries.filter((entry) => entry.version <= OUTBOX_VERSION);
}

/** Stores a command on disk. Storing it again changes nothing. It takes back the waiting answers that it overrules. */
export async function enqueue(command: Command): Promise<void> {
  const { store, done } = (await open()).transaction("entries", "readwrite", { durability: "strict" });
  const add = async (): Promise<void> => {
    if ((await store.index("id").count(command.id)) > 0) return;
    const overruled = (await store.getAll()).filter((entry) => overrules(command, entry));
    await Promise.all(overruled.map((entry) => store.put(asTakenBack(entry))));
    await store.add({ ...command, version: OUTBOX_VERSION });
  };
  await Promise.all([add(), done]);
  announce();
}

/** A Stop overrules every answer, and a change of mode an answer that would change the mode back. */
function overrules(command: Command, entry: OutboxEntry): boolean {
  if (entry.type !== "answer" || entry.conversationId !== command.conversationId) return false;
  const mode = command.type === "settings" ? command.settings.mode : undefined;
  return command.type === "stop" || Boolean(mode && entry.mode && mode !== entry.mode);
}

/** Attempts that began while their commands were still being stored, by id. */
const headStarts = new Map<string, Promise<SettledCard | undefined>>();

/** Only for a command that is safe elsewhere and has none to follow. The next flush takes up the outcome. */
export function sendAhead(command: Command): void {
  const attempt = deliver(command);
  headStarts.set(command.id, attempt);
  void Promise.allSettled([attempt]);
}

/** Waits for an attempt that is under way, so that nothing is sent after it was discarded. False if it had gone. */
export async function discard(entry: OutboxEntry): Promise<boolean> {
  const remove = async (): Promise<boolean> => (await update(entry.id, () => undefined)) !== undefined;
  const wasThere = await (entry.refusal ? remove() : exclusively(entry.conversationId, remove));
  announce();
  return wasThere;
}

/** It is never sent again. This does not wait for a request that is under way, which may hang for seconds. */
export async function takeBackAnswer(id: string): Promise<void> {
  await update(id, asTakenBack);
  announce();
}

function asTakenBack(entry: OutboxEntry): OutboxEntry {
  if (entry.type !== "answer" || entry.refusal) return entry;
  const message = entry.unsent
    ? "Your answer was taken back before it left this device."
    : "Your answer will not be sent again, but the relay may have it already. If so, it stands.";
  return { ...entry, takenBack: true, refusal: { code: "conflict", message } };
}

export async function clearOutbox(): Promise<void> {
  await (await open()).clear("entries");
  announce();
}

/** Sends what waits, in order within each conversation. Returns the failures that held anything back. */
export async function flush(): Promise<Error[]> {
  const waiting = (await readOutbox()).filter((entry) => !entry.refusal);
  const conversationIds = [...new Set(waiting.map((entry) => entry.conversationId))];
  const failures = await Promise.all(
    conversationIds.map((id) => exclusively(id, () => flushConversation(id))),
  );
  return failures.filter((failure) => failure !== undefined);
}

async function flushConversation(conversationId: string): Promise<Error | undefined> {
  // These go first, so that nothing earlier sets off a cancelled message, or starts in a mode that has been left.
  const rank = ({ type }: OutboxEntry): number => Number(type !== "settings" && type !== "cancel");
  for (const entry of (await readOutbox()).toSorted((a, b) => rank(a) - rank(b))) {
    if (entry.conversationId !== conversationId || entry.refusal) continue;
    try {
      const headStart = takeHeadStart(entry.id);
      if (!headStart && entry.type === "answer" && !(await prepareToSend(entry))) continue;
      const card = await (headStart ?? deliver(entry));
      // One that was taken back on its way stays, so that the owner learns that it was too late.
      await update(entry.id, (stored) => (stored.takenBack ? stored : undefined));
      announce({ sent: entry, card });
    } catch (error) {
      if (error instanceof Unreachable) return error;
      if (!(error instanceof Refusal)) throw error;
      if (willPass(error)) return error;
      const refusal = { code: error.code, message: error.message, ...error.details };
      await update(entry.id, (stored) => ({ ...stored, refusal, takenBack: false }));
      announce({ card: refusal.card });
    }
  }
  return undefined;
}

/**
 * False if the answer has been taken back. A request that fails may have arrived all the same, so an answer
 * stays on the device, where taking it back is certain, until the relay has been heard from.
 */
async function prepareToSend({ id, unsent }: EntryOf<"answer">): Promise<boolean> {
  if (unsent) await request("GET /api/health");
  const before = await update(id, (stored) => (stored.refusal ? stored : { ...stored, unsent: false }));
  if (unsent) announce();
  return before !== undefined && !before.refusal;
}

function takeHeadStart(id: string): Promise<SettledCard | undefined> | undefined {
  const attempt = headStarts.get(id);
  headStarts.delete(id);
  return attempt;
}

/** Whether a refusal says nothing against the entry itself. */
function willPass({ code, details }: Refusal): boolean {
  return code === "unauthorized" || code === "internal" || details.retryAfterSeconds !== undefined;
}

async function deliver(command: Command): Promise<SettledCard | undefined> {
  const { id, seen } = command;
  const params = { id: command.conversationId };
  switch (command.type) {
    case "answer":
      return request("POST /api/cards/:id/answer", {
        params: { id: command.cardId },
        body: { ...command.answer, id, seen },
      });
    case "message":
      await request("POST /api/conversations/:id/messages", { params, body: { ...command.message, id } });
      return undefined;
    case "stop":
      await request("POST /api/conversations/:id/stop", {
        params,
        body: { id, seen, turnId: command.turnId, hold: command.hold, tasks: command.tasks },
      });
      return undefined;
    case "settings":
      await request("PATCH /api/conversations/:id", {
        params,
        body: { ...command.settings, id, seen },
      });
      return undefined;
    case "cancel":
      await request("DELETE /api/conversations/:id/messages/:messageId", {
        params: { ...params, messageId: command.messageId },
      });
      return undefined;
  }
}

/** Rewrites an entry, or removes it if `change` gives nothing. Resolves with the entry as it was, if it was there. */
async function update(
  id: string,
  change: (stored: OutboxEntry) => OutboxEntry | undefined,
): Promise<OutboxEntry | undefined> {
  const { store, done } = (await open()).transaction("entries", "readwrite");
  const write = async (): Promise<OutboxEntry | undefined> => {
    const cursor = await store.index("id").openCursor(id);
    if (!cursor) return undefined;
    const changed = change(cursor.value);
    await (changed ? cursor.update(changed) : cursor.delete());
    return cursor.value;
  };
  const [before] = await Promise.all([write(), done]);
  return before;
}

/** Plain HTTP has no Web Locks. Senders may overlap there, but each keeps the order and repeats are harmless. */
function exclusively<T>(conversationId: string, work: () => Promise<T>): Promise<T> {
  return navigator.locks ? navigator.locks.request(`beckon-outbox:${conversationId}`, work) : work();
}
