import type { VNode } from "preact";
import type { ItemProps } from "../conversation/items/props.ts";
import { PreviewCard } from "./preview-card.tsx";
import { usePreviews } from "./publishing.ts";

/** The transcript holds only the preview's id. Its link and its state are fetched. */
export function PreviewItem({ item, conversationId }: ItemProps<"preview">): VNode {
  const { value, problem } = usePreviews(conversationId);
  const preview = value?.previews.find(({ id }) => id === item.previewId);
  if (!preview) {
    const state = value ? " is closed" : problem && ": its link shows when the relay can be reached";
    return (
      <p class="notice notice-info">
        Preview “{item.text}”{state}
      </p>
    );
  }
  return (
    <PreviewCard preview={preview}>
      {(preview.link?.reach ?? "machine") === "machine" && (
        <a href="/settings/previews">Set up for a phone</a>
      )}
    </PreviewCard>
  );
}
