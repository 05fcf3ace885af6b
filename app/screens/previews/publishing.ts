import type { Preview, PreviewRequest } from "../../../shared/features/previews.ts";
import type { AnswerOf } from "../../../shared/http/api.ts";
import { newId } from "../../relay/id.ts";
import { call } from "../../relay/session.ts";
import { type Resource, useResource } from "../../ui/resource.tsx";

/** One conversation's open previews, or all. */
export function usePreviews(conversationId?: string): Resource<AnswerOf<"GET /api/previews">> {
  return useResource(() => call("GET /api/previews", { query: { conversationId } }), {
    topic: "previews",
    key: conversationId,
  });
}

export function publish(conversationId: string, request: PreviewRequest): Promise<Preview> {
  return call("POST /api/previews", { body: { id: newId(), conversationId, ...request } });
}

export function closePreview({ id }: Preview): Promise<unknown> {
  return call("DELETE /api/previews/:id", { params: { id } });
}
