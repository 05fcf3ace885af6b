import { useRelay } from "../../relay/relay.ts";
import type { Resource } from "../../ui/resource.tsx";
import { useLatest } from "../../ui/use-latest.ts";
import { useFilesRevision } from "../changes/following.ts";

/** Something about a conversation's files. It is drawn at once as last seen, so Back from a file finds its place. */
export function useListing<T>(conversationId: string, name: string, load: () => Promise<T>): Resource<T> {
  const turnId = useRelay().overview.conversations.value.get(conversationId)?.turn?.id;
  return useLatest(load, `files ${conversationId} ${name}`, `${useFilesRevision(conversationId)} ${turnId}`);
}
