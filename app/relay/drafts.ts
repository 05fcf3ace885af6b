// Whatever the owner has typed or ticked and not yet sent. It is kept in localStorage, whose
// writes are done before a tab can be killed. Only an edit writes, so a stale tab wipes nothing.
import { type Signal, signal } from "@preact/signals";

const PREFIX = "beckon:draft:";

const drafts = new Map<string, Signal<unknown>>();

function read(key: string): unknown {
  return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
}

function draftAt(key: string): Signal<unknown> {
  const draft = drafts.get(key) ?? signal(read(key));
  drafts.set(key, draft);
  return draft;
}

/** A component that reads a draft is drawn again when it changes, in this tab or another. */
export function readDraft<T>(key: string): T | undefined {
  return (draftAt(key).value ?? undefined) as T | undefined;
}

/** `undefined` removes the draft. */
export function writeDraft(key: string, value: unknown): void {
  draftAt(key).value = value;
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch (error) {
    console.warn("Beckon could not store a draft. It lasts until this page closes.", error);
  }
}

export function draftKeys(startingWith = ""): string[] {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + startingWith));
  return stored.map((key) => key.slice(PREFIX.length));
}

export function clearDrafts(startingWith = ""): void {
  for (const key of draftKeys(startingWith)) writeDraft(key, undefined);
}

export function followOtherTabs(): void {
  addEventListener("storage", () => {
    for (const [key, draft] of drafts) draft.value = read(key);
  });
}

/** Begins the key of the message that is being written in a conversation. Its id follows. */
export const MESSAGE_DRAFT = "conversation:";
