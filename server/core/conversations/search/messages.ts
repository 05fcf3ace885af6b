// Finds messages, newest first, which the index gives without reading every match as ranking would.
import type { SearchHit, SearchResults } from "../../../../shared/conversations/listing.ts";
import { pace } from "../../../platform/pace.ts";
import type { Store } from "../../../platform/store/store.ts";
import { iso } from "../../../platform/store/time.ts";
import { type Place, placeOfRow, readPart, rowOfPart } from "./parts.ts";
import { snippetOf, type Term } from "./text.ts";

/** Room for a snippet to go on past the end of its part. */
const SNIPPET_BYTES = 1000;
/** Above every position, and low enough that its parts' numbers are exact. */
const NO_CURSOR = 2 ** 35;

type HitRow = Pick<SearchHit, "conversationId" | "itemId" | "title" | "kind"> & { createdAt: number };

/** `phrases` has the index's query for each term. */
export async function findMessages(
  store: Store,
  terms: Term[],
  phrases: string[],
  limit: number,
  cursor: string | undefined,
): Promise<Omit<SearchResults, "conversations">> {
  const before = Math.min(Number(cursor ?? NO_CURSOR), NO_CURSOR);
  const short = store.all<Place>(
    `SELECT rowid AS position, 0 AS part FROM search
     WHERE search MATCH ? AND rowid > 0 AND rowid < CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?`,
    ...[phrases.join(" AND "), before, limit + 1],
  );
  const long = await findLong(store, phrases, limit + 1, { before, after: short[limit]?.position ?? 0 });
  // A reply that has just grown long may be in both.
  const byPosition = new Map([...short, ...long].map((place) => [place.position, place]));
  const places = [...byPosition.values()].sort((a, b) => b.position - a.position);

  const hits: SearchHit[] = [];
  for (const place of places.slice(0, limit)) {
    await pace();
    const hit = hitAt(store, place, terms);
    if (hit) hits.push(hit);
  }
  return { hits, nextCursor: places.length > limit ? String(places[limit - 1]?.position) : undefined };
}

/**
 * The words may lie in different parts, so each is looked up in turn, from where the last was found, until all agree on a
 * message. Its place is that of the word which first comes latest, as that is likely to be the rarest.
 */
async function findLong(
  store: Store,
  phrases: string[],
  limit: number,
  { before, after }: { before: number; after: number },
): Promise<Place[]> {
  const places: Place[] = [];
  let position = before - 1;
  let parts: number[] = [];
  for (let turn = 0; places.length < limit; turn++) {
    await pace();
    const row = store.get<{ rowid: number }>(
      `SELECT rowid FROM search WHERE search MATCH ? AND rowid >= CAST(? AS INTEGER) AND rowid < CAST(? AS INTEGER)
       ORDER BY rowid LIMIT 1`,
      phrases[turn % phrases.length],
      ...[rowOfPart({ position, part: 0 }), rowOfPart({ position: after, part: 0 })],
    );
    if (!row) break;
    const found = placeOfRow(row.rowid);
    parts = found.position === position ? [...parts, found.part] : [found.part];
    position = found.position;
    if (parts.length < phrases.length) continue;
    places.push({ position, part: Math.max(...parts) });
    position -= 1;
    parts = [];
  }
  return places;
}

/** Undefined if the message has gone since it was indexed. */
function hitAt(store: Store, place: Place, terms: Term[]): SearchHit | undefined {
  const read = readPart(store, place, SNIPPET_BYTES);
  if (!read) return undefined;
  const { createdAt, ...hit } = store.one<HitRow>(
    `SELECT items.id AS itemId, conversation_id AS conversationId, title, kind, items.created_at AS createdAt
     FROM items JOIN conversations ON conversations.id = conversation_id WHERE position = ?`,
    place.position,
  );
  const cut = { atStart: place.part > 0, atEnd: !read.isLast };
  return { ...hit, ...snippetOf(read.text, terms, cut), createdAt: iso(createdAt) };
}
