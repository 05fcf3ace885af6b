import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Topic } from "../relay/overview.ts";
import type { Relay } from "../relay/relay.ts";
import { Fetched, together, useResources } from "./resource.tsx";

export interface Page<Row, Cursor> {
  /** Newest first. */
  rows: Row[];
  /** Left out on the last page. */
  next?: Cursor;
}

interface Props<Row, Cursor> {
  from: Relay[];
  topic: Topic;
  load(relay: Relay, cursor: Cursor | undefined): Promise<Page<Row, Cursor>>;
  timeOf(row: Row): string;
  children(rows: Row[]): ComponentChildren;
}

/** A list whose older rows can change too, so every page that shows is fetched again when its topic changes. */
export function FetchedPages<Row, Cursor>({
  from,
  topic,
  load,
  timeOf,
  children,
}: Props<Row, Cursor>): VNode {
  const [pages, setPages] = useState(1);

  async function loadAll(relay: Relay): Promise<Page<Row, Cursor>> {
    const rows: Row[] = [];
    let next: Cursor | undefined;
    for (let fetched = 0; fetched < pages; fetched++) {
      const page = await load(relay, next);
      rows.push(...page.rows);
      next = page.next;
      if (next === undefined) break;
    }
    return { rows, next };
  }

  return (
    <Fetched from={together(useResources(from, loadAll, { topic, refreshOn: pages }))}>
      {(lists) => (
        <>
          {children(asOneList(lists, timeOf))}
          {lists.some(({ next }) => next !== undefined) && (
            <button type="button" class="button plain" onClick={() => setPages(pages + 1)}>
              Show more
            </button>
          )}
        </>
      )}
    </Fetched>
  );
}

/** Joins several relays' lists, newest first. It ends where the first of them has more to fetch, and so has no gaps. */
export function asOneList<Row>(lists: Page<Row, unknown>[], timeOf: (row: Row) => string): Row[] {
  const rows = lists.flatMap((list) => list.rows);
  if (lists.length < 2) return rows;
  rows.sort((a, b) => Date.parse(timeOf(b)) - Date.parse(timeOf(a)));
  const ends = lists.flatMap((list) => (list.next === undefined ? [] : list.rows.slice(-1)));
  return rows.slice(0, rows.findIndex((row) => ends.includes(row)) + 1 || undefined);
}
