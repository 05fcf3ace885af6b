// Which conversations a list shows. Events keep each one fresh; pages only say how far back the list reaches.
import { signal } from "@preact/signals";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { type ConversationFilter, fitsFilter, isBefore } from "../../../shared/conversations/listing.ts";
import { inBackground } from "../../relay/background.ts";
import { conversations, latestFirst, learnConversations } from "../../relay/overview.ts";
import { isRefusal } from "../../relay/request.ts";
import { call } from "../../relay/session.ts";

/** What Home is narrowed to. */
export const homeFilter = signal<ConversationFilter | undefined>(undefined);

const askedFor = new Set<string>();

/** One that is known from a search or a link stays out until the pages reach it. */
export function listed(filter: ConversationFilter, nextCursor: string | undefined): Conversation[] {
  return latestFirst.value.filter((each) => fitsFilter(each, filter) && isBefore(nextCursor, each));
}

/** Fetches a page into the overview, and returns where the next one begins. */
export async function fetchPage(filter: ConversationFilter, cursor?: string): Promise<string | undefined> {
  const page = await call("GET /api/conversations", { query: { ...filter, cursor } });
  learnConversations(page.conversations);
  return page.nextCursor;
}

/** Adds the creators that lie on later pages, and fetches those that this device does not know. */
export function withCreators(rows: Conversation[]): Conversation[] {
  const all = new Set(rows);
  for (const { parentId } of all) {
    if (!parentId) continue;
    const creator = conversations.value.get(parentId);
    if (creator && !creator.archived) all.add(creator);
    if (!creator && !askedFor.has(parentId)) inBackground("fetch a conversation", fetchCreator(parentId));
  }
  return [...all];
}

async function fetchCreator(id: string): Promise<void> {
  askedFor.add(id);
  try {
    learnConversations([await call("GET /api/conversations/:id", { params: { id } })]);
  } catch (error) {
    if (isRefusal(error, "not_found")) return;
    askedFor.delete(id);
    throw error;
  }
  askedFor.delete(id);
}
