import type { Preview, PreviewRequest } from "../../../shared/features/previews.ts";
import type { RouteAnswer } from "../../relay/client.ts";
import { newId } from "../../relay/id.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { type Resource, useResource } from "../../ui/resource.tsx";
import { readTarget } from "./addresses.ts";

/** One conversation's open previews, or all. */
export function usePreviews(conversationId?: string): Resource<RouteAnswer<"GET /api/previews">> {
  const relay = useRelay();
  return useResource(() => relay.call("GET /api/previews", { query: { conversationId } }), {
    topic: "previews",
    key: conversationId,
  });
}

export function publish(relay: Relay, conversationId: string, request: PreviewRequest): Promise<Preview> {
  return relay.call("POST /api/previews", { body: { id: newId(), conversationId, ...request } });
}

export function closePreview(relay: Relay, { id }: Preview): Promise<unknown> {
  return relay.call("DELETE /api/previews/:id", { params: { id } });
}

/**
 * `/preview` in the composer. It goes to the relay, so it costs no turn and works with every provider.
 * `given` is what follows the command. True if the owner should now be shown the open previews.
 */
export async function runPreviewCommand(
  relay: Relay,
  conversationId: string,
  given: string,
): Promise<boolean> {
  const [, quoted, plain, rest = ""] = /^(?:["“](.+?)["”]|(\S+))\s*(.*)$/s.exec(given.trim()) ?? [];
  const target = quoted ?? plain;
  if (target === undefined || plain === "list") return true;
  if (plain === "close") return close(relay, conversationId, rest.toLowerCase());
  await publish(relay, conversationId, { ...readTarget(target), label: rest || undefined });
  return false;
}

async function close(relay: Relay, conversationId: string, start: string): Promise<boolean> {
  const { previews } = await relay.call("GET /api/previews", { query: { conversationId } });
  const [preview, another] = previews.filter(({ label, port, token }) =>
    [label.toLowerCase(), String(port ?? ""), token].some((name) => name.startsWith(start)),
  );
  if (!preview) throw new Error("No such preview is open here. Send /preview to see those that are.");
  if (another) return true;
  await closePreview(relay, preview);
  return false;
}
