import type { VNode } from "preact";
import { useRelay } from "../../relay/relay.ts";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { LaneForm } from "./lane-form.tsx";
import { PreviewCard } from "./preview-card.tsx";
import { usePreviews } from "./publishing.ts";

/** Settings → Previews. */
export function PreviewsSection(): VNode {
  const relay = useRelay();
  const lane = useResource(() => relay.call("GET /api/previews/lane"), { topic: "previews" });
  const previews = usePreviews().value?.previews;
  return (
    <Fetched from={lane}>
      {(report) => (
        <>
          <LaneForm report={report} />
          <h2 class="caption">Open previews</h2>
          {previews?.length === 0 && (
            <p class="hint">
              None. Ask an agent for a link, or send <code>/preview 5173</code> in a conversation.
            </p>
          )}
          {previews?.map((preview) => (
            <PreviewCard key={preview.id} preview={preview}>
              <a href={`/c/${preview.conversationId}`}>
                {relay.overview.conversations.value.get(preview.conversationId)?.title ?? "Its conversation"}
              </a>
            </PreviewCard>
          ))}
        </>
      )}
    </Fetched>
  );
}
