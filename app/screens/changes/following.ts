// Keeps what is shown of a folder up to date, with no polling.
import { computed } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { returns } from "../../ui/use-latest.ts";

/** Changes whenever the conversation's files or commits may have, provided that its changes or its folder are then fetched. */
export function useFilesRevision(conversationId: string): string {
  const { overview, connection } = useRelay();
  // A deleted conversation has no more events.
  const isListed = useMemo(
    () => computed(() => overview.conversations.value.has(conversationId)),
    [overview, conversationId],
  );
  const announced = overview.revisions.value[`files:${conversationId}`];
  // A relay that has restarted does not know who was looking.
  return `${announced} ${returns.value} ${connection.value} ${isListed.value}`;
}
