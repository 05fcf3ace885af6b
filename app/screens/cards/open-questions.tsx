import type { VNode } from "preact";
import { useLocation } from "preact-iso";
import { conversationPath } from "../../../shared/sync/push.ts";
import { useRelay } from "../../relay/relay.ts";

/** The header's way to the newest card. */
export function OpenQuestions({ conversationId }: { conversationId?: string }): VNode | null {
  const relay = useRelay();
  const { route } = useLocation();
  const latest = relay.overview.cards.value.at(-1);
  if (!latest) return null;
  const amount = relay.overview.cards.value.length;
  const here = latest.conversationId === conversationId;
  return (
    <button
      type="button"
      class="open-questions"
      onClick={() =>
        here ? revealCard(latest.id) : route(conversationPath(latest.conversationId, latest.id))
      }
    >
      <span>
        <b>
          {amount} open<span> {amount === 1 ? "question" : "questions"}</span>
        </b>
        {!here && <small> latest in {latest.conversationTitle}</small>}
      </span>
    </button>
  );
}

export function revealCard(cardId: string): void {
  document.querySelector(`[data-card="${CSS.escape(cardId)}"]`)?.scrollIntoView({ block: "start" });
}
