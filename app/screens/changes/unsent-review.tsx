import type { VNode } from "preact";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { commentsOf } from "./comments.ts";

/** Says above the message box that comments are waiting, and leads to where they are sent from. */
export function UnsentReview({ conversationId }: { conversationId: string }): VNode | null {
  const { length } = commentsOf(useRelay().drafts, conversationId);
  if (length === 0) return null;
  return (
    <div>
      <a class="dock-line" href={`/c/${conversationId}/changes`}>
        {count(length, "review comment")} not sent yet
        <Icon name="next" />
      </a>
    </div>
  );
}
