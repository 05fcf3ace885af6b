import { perRelay, useRelay } from "../../relay/relay.ts";
import { type Resource, useResource } from "../../ui/resource.tsx";

const MOST_KEPT = 200;

const kept = perRelay(() => new Map<string, unknown>());

/**
 * Something about a conversation's files, fetched again when a turn starts or ends. It is drawn at once as it was
 * last seen, so that Back from a file finds the same page and the same place.
 */
export function useListing<T>(conversationId: string, name: string, load: () => Promise<T>): Resource<T> {
  const relay = useRelay();
  const last = kept(relay);
  const key = `${conversationId} ${name}`;
  const refreshOn = relay.overview.conversations.value.get(conversationId)?.turn?.id;
  const { value = last.get(key) as T | undefined, problem } = useResource(load, { key, refreshOn });
  last.delete(key);
  last.set(key, value);
  if (last.size > MOST_KEPT) last.delete(last.keys().next().value ?? "");
  return { value, problem };
}
