// A long message is indexed and read in overlapping parts, so that no step of either takes longer than for a short one.
// A short message is one row of the index, numbered by its position. The parts of a long one have negative numbers,
// which in rising order give the newest message first, and its parts from the start.
import type { Store } from "../../../platform/store/store.ts";
import { withoutCutEnd, withoutCutStart } from "./text.ts";

export const PART_BYTES = 12_000;
/** What is searched for lies whole in one part, unless it is longer than this. */
const OVERLAP_BYTES = 1000;
const READ_BYTES = PART_BYTES + OVERLAP_BYTES;
/** Enough for the longest text that SQLite stores. */
const PARTS_PER_MESSAGE = 2 ** 17;

export interface Place {
  position: number;
  part: number;
}

export interface Part {
  text: string;
  isLast: boolean;
}

export function rowOfPart({ position, part }: Place): number {
  return part - position * PARTS_PER_MESSAGE;
}

export function placeOfRow(row: number): Place {
  const position = Math.ceil(-row / PARTS_PER_MESSAGE);
  return { position, part: row + position * PARTS_PER_MESSAGE };
}

/** The first part that is due, when so much of a message is indexed. */
export function partAfter(indexedBytes: number): number {
  return Math.floor(Math.max(0, indexedBytes - OVERLAP_BYTES) / PART_BYTES);
}

/** How much of a message is indexed, once this part and those before it are. */
export function bytesThrough(part: number): number {
  return part * PART_BYTES + READ_BYTES;
}

/** Undefined if the message is gone or was cancelled. `moreBytes` reads on into the next part. */
export function readPart(store: Store, { position, part }: Place, moreBytes = 0): Part | undefined {
  const length = READ_BYTES + moreBytes;
  const row = store.get<{ bytes: Uint8Array | null }>(
    `SELECT substr(CAST(text AS BLOB), ?, ?) AS bytes FROM items
     WHERE position = ? AND details ->> 'status' IS NOT 'cancelled'`,
    ...[part * PART_BYTES + 1, length, position],
  );
  if (!row) return undefined;
  const bytes = row.bytes ?? new Uint8Array();
  const isLast = bytes.length < length;
  const read = new TextDecoder().decode(bytes);
  const text = part > 0 ? withoutCutStart(read) : read;
  return { text: isLast ? text : withoutCutEnd(text), isLast };
}
