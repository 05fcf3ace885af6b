import { useEffect, useState } from "preact/hooks";
import { type Answer, type Card, modeChosenBy } from "../../../shared/cards/cards.ts";
import type { FormProblem } from "../../../shared/cards/forms.ts";
import { clip } from "../../../shared/text/clip.ts";
import { inBackground } from "../../relay/background.ts";
import type { CardDraft } from "../../relay/drafts.ts";
import { newId } from "../../relay/id.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { useAction } from "../../ui/use-action.ts";

const QUOTED_DETAIL_CHARACTERS = 100;

/** The state and the operations that the body of a card uses. */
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

/**
 * Names a card after it has closed. Many approvals ask the same question, so theirs quotes the start of the
 * detail.
 */
export function questionOf({ kind, question, detail }: Pick<Card, "kind" | "question" | "detail">): string {
  if (kind !== "approval" || !detail || question.includes(detail)) return question;
  return `${question} “${clip(detail, QUOTED_DETAIL_CHARACTERS)}”`;
}

/** The same validation that the relay runs. It needs zod, so it loads only for a form. */
function loadFormCheck(): Promise<typeof import("../../../shared/cards/form-values.ts")> {
  return import("../../../shared/cards/form-values.ts").catch((cause: unknown) => {
    throw new Error("The form could not be checked. Reload once you are online: your entries are kept.", {
      cause,
    });
  });
}

function attemptsAt(relay: Relay, card: Card): OutboxEntryOf<"answer">[] {
  return relay.outbox.entriesOf("answer").filter((entry) => entry.cardId === card.id);
}

function editDraft({ drafts }: Relay, card: Card, change: CardDraft): void {
  const { id, conversationId } = card;
  drafts.writeCard(id, {
    ...drafts.card(id),
    conversationId,
    question: questionOf(card),
    submitted: false,
    ...change,
  });
}

/** Puts an answer in the outbox, unless the card has one there already. */
export async function sendAnswer(relay: Relay, card: Card, answer: Answer): Promise<void> {
  const earlier = attemptsAt(relay, card);
  if (earlier.some((entry) => !entry.refusal)) return;
  editDraft(relay, card, { submitted: true });
  const { id: cardId, conversationId } = card;
  const about = { conversationId, cardId, question: questionOf(card), mode: modeChosenBy(card, answer) };
  await relay.outbox.send({ type: "answer", id: newId(), answer, ...about });
  await Promise.all(earlier.map(relay.outbox.discard));
}

export function useAnswering(card: Card): Omit<Answering, "guarded" | "hasShortcuts"> {
  const relay = useRelay();
  const { id: cardId, form } = card;
  const storing = useAction();
  const [formProblems, setFormProblems] = useState<FormProblem[]>([]);
  const latest = attemptsAt(relay, card).at(-1);
  const sending = latest?.refusal ? undefined : latest;

  useEffect(() => {
    if (form) inBackground("load the check of forms", loadFormCheck());
  }, []);

  const edit = (change: CardDraft): void => editDraft(relay, card, change);
  async function submit(answer: Answer): Promise<void> {
    const found = form && answer.values ? (await loadFormCheck()).readForm(form, answer.values).problems : [];
    setFormProblems(found);
    if (found.length === 0) await sendAnswer(relay, card, answer);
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
    problems: formProblems.length > 0 ? formProblems : refusals,
  };
}

/** The typed text, or nothing if there is only white space. */
export function typedText({ draft }: Pick<Answering, "draft">): string | undefined {
  return draft.text?.trim() || undefined;
}

export function shortcutAt({ hasShortcuts }: Answering, index: number): string | undefined {
  return hasShortcuts && index < 9 ? String(index + 1) : undefined;
}
