// Reading and answering several approvals of one conversation at once.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Card } from "../../../shared/cards/cards.ts";
import { relayOf } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Option, toggled } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { sendAnswer, typedText } from "./answering.ts";
import { Detail } from "./detail.tsx";

interface TogetherProps {
  /** As they were when the sheet opened. One that arrives later is left out, since it has not been read. */
  cards: Card[];
  /** The ids of all cards that still wait for an answer. */
  waiting: string[];
  onClose(): void;
}

export function Together({ cards, waiting, onClose }: TogetherProps): VNode {
  const relay = relayOf(cards[0]?.conversationId ?? "");
  const [unticked, setUnticked] = useState<string[]>([]);
  const action = useAction();
  const ticked = cards.filter(({ id }) => waiting.includes(id) && !unticked.includes(id));
  const noteOn = ({ id }: Card): string | undefined => typedText({ draft: relay.drafts.card(id) });

  async function answerAll(wanted: "allow" | "deny"): Promise<void> {
    for (const card of ticked) {
      const choices = card.choices.filter(({ effect }) => effect === wanted).map(({ label }) => label);
      await sendAnswer(relay, card, { choices, text: noteOn(card) });
    }
    onClose();
  }

  const verdict = (effect: "allow" | "deny", label: string, look: string): VNode => (
    <button
      type="button"
      class={`button ${look}`}
      disabled={ticked.length === 0 || action.busy}
      onClick={() => action.run(() => answerAll(effect))}
    >
      {label} {ticked.length}
    </button>
  );

  return (
    <Sheet title={cards[0]?.conversationTitle ?? ""} onClose={onClose}>
      {cards.map((card) => (
        <fieldset key={card.id} class="together" disabled={!waiting.includes(card.id)}>
          <Option
            type="checkbox"
            label={card.question}
            description={waiting.includes(card.id) ? card.note : "No longer waiting"}
            checked={ticked.includes(card)}
            onChange={(checked) => setUnticked(toggled(unticked, card.id, !checked))}
          />
          <Detail card={card} />
          {noteOn(card) && <p class="hint">With your note: {noteOn(card)}</p>}
        </fieldset>
      ))}
      <Problem>{action.problem}</Problem>
      <div class="verdicts">
        {verdict("deny", "Deny", "urgent")}
        {verdict("allow", "Allow", "primary")}
      </div>
    </Sheet>
  );
}
