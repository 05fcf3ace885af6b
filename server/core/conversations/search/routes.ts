import * as z from "zod";
import { QUERY_CHARACTERS, type SearchResults } from "../../../../shared/conversations/listing.ts";
import { pageSize } from "../../../platform/http/input.ts";
import { createRoutes } from "../../../platform/http/routes.ts";
import type { Context } from "../context.ts";
import { mustFind, summarize } from "../summary.ts";
import { createSearchIndex } from "./indexer.ts";
import { findMessages } from "./messages.ts";
import { createPhraseWriter } from "./query.ts";
import { termsOf } from "./text.ts";
import { createTitleSearch } from "./titles.ts";

const FIRST_TITLES = 10;
const LATER_TITLES = 50;

export function searchRoutes(context: Context) {
  const index = createSearchIndex(context);
  const phraseOf = createPhraseWriter(context.store);
  const findTitles = createTitleSearch(context);
  return createRoutes("Conversations")
    .get(
      "/api/search",
      async ({ query: { q = "", limit = 30, cursor, titlesFrom = 0 } }): Promise<SearchResults> => {
        const terms = termsOf(q.slice(0, QUERY_CHARACTERS));
        if (terms.length === 0) return { hits: [], conversations: [] };
        const isComplete = await index.catchUp();
        const messages = await findMessages(context.store, terms, terms.map(phraseOf), limit, cursor);
        const titled = cursor ? [] : findTitles(terms).slice(titlesFrom);
        const shown = titled.slice(0, titlesFrom ? LATER_TITLES : FIRST_TITLES);
        return {
          ...messages,
          conversations: shown.map((id) => summarize(context, mustFind(context, id))),
          ...(titled.length > shown.length && { moreTitles: titled.length - shown.length }),
          ...(!isComplete && { indexing: true }),
        };
      },
      {
        access: "owner",
        query: z.object({
          q: z.string().optional(),
          limit: pageSize(100),
          titlesFrom: z.coerce.number().int().min(0).optional(),
          cursor: z
            .string()
            .regex(/^\d{1,15}$/, "expected a nextCursor from an earlier page")
            .optional(),
        }),
        summary:
          "`{hits, conversations, moreTitles?, nextCursor?}`: messages and titles that hold `q`. 30 hits unless `limit` says.",
      },
    )
    .get(
      "/api/conversations/:id/excerpt",
      ({ params, query }) => context.transcript.around(mustFind(context, params.id).id, query.at),
      {
        access: "owner",
        query: z.object({ at: z.string("expected the id of an item") }),
        summary: "`{items, hasOlder}`: the item whose id is `at`, with up to 10 before it and 40 after.",
      },
    );
}
