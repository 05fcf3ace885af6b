import type { Preview, PreviewRequest } from "../../../shared/features/previews.ts";
import type { AnswerOf } from "../../../shared/http/api.ts";
import { newId } from "../../relay/id.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { type Resource, useResource } from "../../ui/resource.tsx";

/** One conversation's open previews, or all. */
export function usePreviews(conversationId?: string): Resource<AnswerOf<"GET /api/previews">> {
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
