import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { cards } from "../sync/overview.ts";
import { entriesOf } from "../sync/sending.ts";
import { CardView } from "./card.tsx";
import { useTapGuard } from "./tap-guard.ts";

/** The open cards of one conversation, or of all. */
export function CardList({ conversationId }: { conversationId?: string }): VNode {
  const list = useRef<HTMLElement>(null);
  const away = conversationId === undefined;
  const guarded = useTapGuard(list, !away);
  const shown = cards.value.filter((card) => away || card.conversationId === conversationId);
  const answered = entriesOf("answer").filter((entry) => !entry.refusal);
  const firstUnanswered = shown.find((card) => !answered.some((entry) => entry.cardId === card.id));

  useEffect(() => {
    addEventListener("keydown", pickByDigit);
    return () => removeEventListener("keydown", pickByDigit);
  }, []);

  return (
    <section ref={list} class="card-list" aria-label="Open cards">
      {shown.map((card) => (
        <CardView
          key={card.id}
          card={card}
          away={away}
          guarded={guarded.includes(card.id)}
          hasShortcuts={card === firstUnanswered}
        />
      ))}
    </section>
  );
}

function pickByDigit(event: KeyboardEvent): void {
  if (!/^[1-9]$/.test(event.key) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open], :is(textarea, select, input:not([type=checkbox])):focus")) return;
  const choice = document.querySelector<HTMLElement>(`[aria-keyshortcuts="${event.key}"]`);
  if (!choice) return;
  // A choice that is out of sight is only brought into it: nothing is approved unseen.
  const { top, bottom } = choice.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) choice.click();
  else choice.scrollIntoView({ block: "center" });
}
