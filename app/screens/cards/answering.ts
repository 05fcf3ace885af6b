import { useEffect, useState } from "preact/hooks";
import { type Answer, type Card, modeChosenBy } from "../../../shared/cards/cards.ts";
import type { FormProblem } from "../../../shared/cards/forms.ts";
import { inBackground } from "../../relay/background.ts";
import type { CardDraft } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { useRelay } from "../../relay/relay.ts";
import { useAction } from "../../ui/use-action.ts";

const NAMING_CHARACTERS = 100;

/** All that the body of a card needs in order to be answered. */
export interface Answering {
  card: Card;
  draft: CardDraft;
  edit(change: CardDraft): void;
  answer(answer: Answer): void;
  /** The answer that is on its way to the relay. */
  sending?: OutboxEntryOf<"answer">;
  takeBack(): void;
  /** Why the last answer was not taken. */
  problems: Partial<FormProblem>[];
  /** The card has just appeared or moved, so a tap on it may have been meant for something else. */
  guarded: boolean;
  /** Digits on a keyboard pick this card's choices. */
  hasShortcuts: boolean;
}

/** Names a card once it has gone. Approvals share their questions, so the start of what they were about follows. */
export function questionOf({ kind, question, detail }: Pick<Card, "kind" | "question" | "detail">): string {
  if (kind !== "approval" || !detail || question.includes(detail)) return question;
  const start = detail.slice(0, NAMING_CHARACTERS).toWellFormed();
  return `${question} “${start}${start === detail ? "" : "…"}”`;
}

/** The relay's own check of a form. It is kept out of Home's bundle. */
function loadFormCheck(): Promise<typeof import("../../../shared/cards/form-values.ts")> {
  return import("../../../shared/cards/form-values.ts").catch((cause: unknown) => {
    throw new Error("The form could not be checked. Reload once you are online: your entries are kept.", {
      cause,
    });
  });
}

export function useAnswering(card: Card): Omit<Answering, "guarded" | "hasShortcuts"> {
  const relay = useRelay();
  const { id: cardId, conversationId, form } = card;
  const question = questionOf(card);
  const storing = useAction();
  const [faults, setFaults] = useState<FormProblem[]>([]);
  const attempts = () => relay.outbox.entriesOf("answer").filter((entry) => entry.cardId === cardId);
  const latest = attempts().at(-1);
  const sending = latest?.refusal ? undefined : latest;

  useEffect(() => {
    if (form) inBackground("load the check of forms", loadFormCheck());
  }, []);

  function edit(change: CardDraft): void {
    relay.drafts.writeCard(cardId, {
      ...relay.drafts.card(cardId),
      conversationId,
      question,
      submitted: false,
      ...change,
    });
  }

  async function submit(answer: Answer): Promise<void> {
    const found = form && answer.values ? (await loadFormCheck()).readForm(form, answer.values).problems : [];
    setFaults(found);
    const earlier = attempts();
    if (found.length > 0 || earlier.some((entry) => !entry.refusal)) return;
    edit({ submitted: true });
    const mode = modeChosenBy(card, answer);
    await relay.outbox.send({ type: "answer", id: newId(), conversationId, cardId, question, answer, mode });
    await Promise.all(earlier.map(relay.outbox.discard));
  }

  async function takeBack(): Promise<void> {
    if (!sending) return;
    // A reply from a notification has not been in the card's box.
    edit({ text: sending.answer.text, submitted: true });
    await relay.outbox.takeBackAnswer(sending.id);
  }

  const problem = storing.problem ?? latest?.refusal?.message;
  const refusals = latest?.refusal?.problems ?? (problem ? [{ message: problem }] : []);
  return {
    card,
    draft: relay.drafts.card(cardId),
    edit,
    answer: (answer) => void storing.run(() => submit(answer)),
    sending,
    takeBack: () => void storing.run(takeBack),
    problems: faults.length > 0 ? faults : refusals,
  };
}

/** The typed text, or nothing if there is only white space. */
export function typedText({ draft }: Answering): string | undefined {
  return draft.text?.trim() || undefined;
}

export function shortcutAt({ hasShortcuts }: Answering, index: number): string | undefined {
  return hasShortcuts && index < 9 ? String(index + 1) : undefined;
}
