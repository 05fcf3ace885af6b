import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { ConversationFilter } from "../../../shared/conversations/listing.ts";
import { useRelay } from "../../relay/relay.ts";
import { MoreButton } from "../../ui/more-button.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { ConversationRows } from "./conversation-rows.tsx";
import { fetchPage, listed } from "./listing.ts";

interface Props {
  filter: ConversationFilter;
  /** Shown when nothing fits. */
  children: ComponentChildren;
}

/** Shows what this device knows at once, and offline too, and then what the relay has. */
export function PagedList({ filter, children }: Props): VNode {
  const relay = useRelay();
  const [further, setFurther] = useState<{ next?: string; after: unknown }>();
  const first = useResource(async () => ({ next: await fetchPage(relay, filter) }));
  // A new connection may have replaced the overview, and with it the later pages.
  const next = (further?.after === first.value ? further : first.value)?.next;
  const rows = listed(relay, filter, next);

  async function showMore(): Promise<void> {
    setFurther({ next: await fetchPage(relay, filter, next), after: first.value });
  }

  return (
    <>
      <ConversationRows rows={rows} />
      {next && <MoreButton load={showMore}>Show more</MoreButton>}
      <Fetched from={first}>{() => rows.length === 0 && !next && children}</Fetched>
    </>
  );
}
