import type { Conversation } from "./conversations.ts";

export interface ConversationPage {
  /** Latest activity first. */
  conversations: Conversation[];
  nextCursor?: string;
}

export interface ListingApi {
  "GET /api/conversations": {
    query: { limit?: number; cursor?: string; archived?: boolean };
    answer: ConversationPage;
  };
}
