import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Topic } from "../relay/overview.ts";
import { Fetched, useResource } from "./resource.tsx";

export interface Page<Row, Cursor> {
  rows: Row[];
  /** Left out on the last page. */
  next?: Cursor;
}

interface Props<Row, Cursor> {
  topic: Topic;
  load(cursor: Cursor | undefined): Promise<Page<Row, Cursor>>;
  children(rows: Row[]): ComponentChildren;
}

/** A list whose older rows can change too, so every page that shows is fetched again when its topic changes. */
export function FetchedPages<Row, Cursor>({ topic, load, children }: Props<Row, Cursor>): VNode {
  const [pages, setPages] = useState(1);

  async function loadAll(): Promise<Page<Row, Cursor>> {
    const rows: Row[] = [];
    let next: Cursor | undefined;
    for (let fetched = 0; fetched < pages; fetched++) {
      const page = await load(next);
      rows.push(...page.rows);
      next = page.next;
      if (next === undefined) break;
    }
    return { rows, next };
  }

  const list = useResource(loadAll, { topic, refreshOn: pages });
  return (
    <Fetched from={list}>
      {({ rows, next }) => (
        <>
          {children(rows)}
          {next !== undefined && (
            <button type="button" class="button plain" onClick={() => setPages(pages + 1)}>
              Show more
            </button>
          )}
        </>
      )}
    </Fetched>
  );
}
