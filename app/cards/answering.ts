import type { Answer, Card } from "../../shared/cards.ts";
import type { FormProblem } from "../../shared/forms.ts";
import { readDraft, writeDraft } from "../sync/drafts.ts";
import { newId } from "../sync/id.ts";
import { discard } from "../sync/outbox.ts";
import { entriesOf, send } from "../sync/sending.ts";
import { useAction } from "../ui/use-action.ts";

/** What has been entered on a card. It lasts, across reloads, until the card closes. */
export interface CardDraft {
  text?: string;
  ticked?: string[];
  several?: boolean;
  values?: Record<string, string | boolean | string[]>;
}

/** All that the body of a card needs in order to be answered. */
export interface Answering {
  card: Card;
  draft: CardDraft;
  edit(change: CardDraft): void;
  answer(answer: Answer): void;
  /** The answer that is on its way to the relay. */
  sending?: Answer;
  /** Why the last answer was not taken. */
  problems: Partial<FormProblem>[];
  /** The card has just appeared or moved, so a tap on it may have been meant for something else. */
  guarded: boolean;
  /** Digits on a keyboard pick this card's choices. */
  hasShortcuts: boolean;
}

export function useAnswering(card: Card): Omit<Answering, "guarded" | "hasShortcuts"> {
  const storing = useAction();
  const draftKey = `card:${card.id}`;
  const draft = readDraft<CardDraft>(draftKey) ?? {};
  const attempts = () => entriesOf("answer").filter((entry) => entry.cardId === card.id);
  const latest = attempts().at(-1);

  async function submit(answer: Answer): Promise<void> {
    const earlier = attempts();
    if (earlier.some((entry) => !entry.refusal)) return;
    const { id: cardId, conversationId, question } = card;
    await send({ type: "answer", id: newId(), conversationId, cardId, question, answer });
    await Promise.all(earlier.map(discard));
  }

  const problem = storing.problem ?? latest?.refusal?.message;
  return {
    card,
    draft,
    edit: (change) => writeDraft(draftKey, { ...draft, ...change }),
    answer: (answer) => void storing.run(() => submit(answer)),
    sending: latest?.refusal ? undefined : latest?.answer,
    problems: latest?.refusal?.problems ?? (problem ? [{ message: problem }] : []),
  };
}

/** The typed text, or nothing if there is only white space. */
export function typedText({ draft }: Answering): string | undefined {
  return draft.text?.trim() || undefined;
}

export function shortcutAt({ hasShortcuts }: Answering, index: number): string | undefined {
  return hasShortcuts && index < 9 ? String(index + 1) : undefined;
}
