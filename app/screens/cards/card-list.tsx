import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Card } from "../../../shared/cards/cards.ts";
import { kept } from "../../relay/kept.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { perRelay, useRelay } from "../../relay/relay.ts";
import { fromEach, openCards, relayOf } from "../../relay/relays.ts";
import { Icon } from "../../ui/icon.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { On } from "../../ui/on-machine.tsx";
import { AgentText } from "./agent-text.tsx";
import { questionOf } from "./answering.ts";
import { CardView } from "./card.tsx";

const Together = lazy(async () => (await import("./together.tsx")).Together);

/** A little longer than it takes to notice a change and hold back a tap. */
const GUARD_MS = 400;
/** After a shift this small, a tap still lands on the button that it was aimed at. */
const HARMLESS_PX = 12;

/** The ids of the cards that the owner has opened from a line. They stay open after Back and a reload. */
const openedCards = perRelay((relay) => kept<string[]>(relay, "opened-cards"));

interface CardListProps {
  conversationId?: string;
  /** Only the oldest card is whole. The others are a line for each conversation, until that is tapped. */
  folds?: boolean;
}

/** The open cards of one conversation, or of all. */
export function CardList({ conversationId, folds }: CardListProps): VNode {
  const relay = useRelay();
  const list = useRef<HTMLElement>(null);
  const showsAll = conversationId === undefined;
  const guarded = useTapGuard(list, !showsAll);
  const shown = openCards.value.filter((card) => showsAll || card.conversationId === conversationId);
  const attempts = fromEach(({ outbox }) => outbox.entriesOf("answer"));
  const answered = attempts.filter((entry) => !entry.refusal);
  const unanswered = shown.filter((card) => !answered.some((entry) => entry.cardId === card.id));
  const [focusedId, setFocusedId] = useState<string>();
  const [together, setTogether] = useState<Card[]>();
  const keyboardCard = shown.find((card) => card.id === focusedId) ?? unanswered[0];
  const inheritingId = useInheritingCard(keyboardCard?.id, unanswered, attempts);
  const opened = openedCards(relay);
  // What the owner has begun or sent is never folded away.
  const begun = [
    unanswered[0]?.id,
    ...(opened.value ?? []),
    ...fromEach(({ drafts }) => drafts.cardIds()),
    ...attempts.map(({ cardId }) => cardId),
  ];
  const folded = shown.filter(({ id }) => folds && !begun.includes(id));

  useLayoutEffect(() => {
    const pick = (event: KeyboardEvent): void => pickByDigit(event, inheritingId);
    addEventListener("keydown", pick);
    return () => removeEventListener("keydown", pick);
  }, [inheritingId]);

  /** The button stands above the first of a conversation's approvals. */
  function offerTogether(card: Card): VNode | undefined {
    const approvals = unanswered.filter(
      ({ kind, conversationId, detailParts }) =>
        kind === "approval" && conversationId === card.conversationId && !detailParts,
    );
    if (approvals.length < 2 || approvals[0] !== card) return undefined;
    return (
      <button type="button" class="button tinted" onClick={() => setTogether(approvals)}>
        Answer {approvals.length} approvals together
      </button>
    );
  }

  function line(card: Card): VNode | undefined {
    const ids = folded.filter((each) => each.conversationId === card.conversationId).map(({ id }) => id);
    if (ids[0] !== card.id) return undefined;
    function open(): void {
      opened.value = [...shown.map(({ id }) => id).filter((id) => opened.value?.includes(id)), ...ids];
      requestAnimationFrame(() =>
        list.current?.querySelector<HTMLElement>(`[data-card="${card.id}"]`)?.focus(),
      );
    }
    return (
      <button
        key={`line ${card.id}`}
        type="button"
        class="row card-line"
        aria-expanded={false}
        onClick={open}
      >
        <span>
          <bdi class={card.blocking ? "urgent" : undefined}>{card.conversationTitle}</bdi>{" "}
          <small dir="auto">
            {card.kind === "approval" ? (
              questionOf(card)
            ) : (
              <AgentText text={card.question.replaceAll("\n", " ")} isLabel />
            )}
          </small>
        </span>
        <span class="badge">{ids.length} open</span>
        <Icon name="down" />
      </button>
    );
  }

  return (
    <section
      ref={list}
      class="card-list"
      aria-label="Open cards"
      onFocusIn={() => setFocusedId(focusedCard()?.dataset.card)}
      onFocusOut={() => setFocusedId(undefined)}
    >
      {shown.map((card) =>
        folded.includes(card) ? (
          line(card)
        ) : (
          <On key={card.id} relay={relayOf(card.conversationId)}>
            {offerTogether(card)}
            <CardView
              card={card}
              showsOrigin={showsAll}
              guarded={guarded.includes(card.id)}
              hasShortcuts={card === keyboardCard}
            />
          </On>
        ),
      )}
      {together && (
        <Together
          cards={together}
          waiting={unanswered.map(({ id }) => id)}
          onClose={() => setTogether(undefined)}
        />
      )}
    </section>
  );
}

/**
 * The card that got the digit shortcuts because the card before it went away. The next digit may have been
 * meant for that earlier card, so it must not answer this one. This happens when a card is closed from
 * elsewhere, or when a key is pressed twice with two cards on screen.
 */
function useInheritingCard(
  keyboardId: string | undefined,
  unanswered: Card[],
  attempts: OutboxEntryOf<"answer">[],
): string | undefined {
  const last = useRef<{ id?: string; inheritingId?: string; waiting: string[] }>({ waiting: [] }).current;
  const answeredHere = useRef(new Set<string>()).current;
  for (const { cardId, refusal } of attempts) answeredHere[refusal ? "delete" : "add"](cardId);
  if (!keyboardId) return undefined;
  const waiting = unanswered.map((card) => card.id);
  if (last.id && last.id !== keyboardId && !waiting.includes(last.id)) {
    if (!answeredHere.has(last.id) || last.waiting.includes(keyboardId)) last.inheritingId = keyboardId;
  }
  Object.assign(last, { id: keyboardId, waiting });
  return last.inheritingId;
}

function pickByDigit(event: KeyboardEvent, inheritingId: string | undefined): void {
  if (!/^[1-9]$/.test(event.key) || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open], :is(textarea, select, input:not([type=checkbox])):focus")) return;
  const focused = focusedCard();
  const choice = (focused ?? document).querySelector<HTMLElement>(`[aria-keyshortcuts="${event.key}"]`);
  const card = choice?.closest<HTMLElement>("[data-card]");
  const question = card?.querySelector("h2");
  if (!choice || !card || !question) return;
  // A card may be taller than the screen, so the one with the focus need not show its question too.
  if (isInSight(choice) && (focused || (isInSight(question) && card.dataset.card !== inheritingId))) {
    choice.click();
    return;
  }
  // Nothing is approved unseen: this press only brings the card into sight.
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
  choice.scrollIntoView({ block: "nearest" });
}

function focusedCard(): HTMLElement | undefined {
  return document.activeElement?.closest<HTMLElement>("[data-card]") ?? undefined;
}

/** False if it is scrolled away, or behind the header, the composer or anything else. */
function isInSight(element: HTMLElement): boolean {
  const { left, top, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

/** The top edge of each card on the screen, by id. */
type CardTops = Map<string, number>;

/**
 * The ids of the cards in `list` that have just arrived or moved. They ignore taps briefly, since a tap may
 * have been aimed at what was there before. Cards present when the list is first drawn are not guarded. A
 * list that is `anchoredAtEnd` scrolls after it is measured, so there a new card counts as moving all the
 * others.
 */
function useTapGuard(list: RefObject<HTMLElement | null>, anchoredAtEnd: boolean): string[] {
  const [guarded, setGuarded] = useState<string[]>([]);
  const before = useRef<CardTops | undefined>(undefined);
  before.current = list.current ? measure(list.current) : undefined;

  function guardWhatMoved(): void {
    const earlier = before.current;
    if (!earlier || !list.current || document.hidden) return;
    before.current = measure(list.current);
    const pushedUp = anchoredAtEnd && before.current.size > earlier.size;
    const moved = [...before.current]
      .filter(([id, top]) => pushedUp || Math.abs(top - (earlier.get(id) ?? Infinity)) > HARMLESS_PX)
      .map(([id]) => id);
    if (moved.length > 0) setGuarded((already) => [...new Set([...already, ...moved])]);
  }

  useLayoutEffect(guardWhatMoved);

  useEffect(() => {
    const timer = guarded.length > 0 ? setTimeout(() => setGuarded([]), GUARD_MS) : undefined;
    return () => clearTimeout(timer);
  }, [guarded]);

  return guarded;
}

function measure(list: HTMLElement): CardTops {
  const elements = [...list.querySelectorAll<HTMLElement>("[data-card]")];
  return new Map(elements.map((card) => [card.dataset.card ?? "", card.getBoundingClientRect().top]));
}
