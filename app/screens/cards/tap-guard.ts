import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** A little longer than it takes to notice a change and hold back a tap. */
const GUARD_MS = 400;
/** A shift that leaves every button under the thumb that was aiming at it. */
const HARMLESS_PX = 12;

/** Where each card is on the screen, by id. */
type Places = Map<string, number>;

/**
 * The ids of the cards in `list` that have just arrived or moved. Cards that are there when the
 * list is first drawn are not among them: the owner came to those.
 *
 * A list that `hangsFromEnd` is scrolled after it is measured, so an arrival there moves every card.
 */
export function useTapGuard(list: RefObject<HTMLElement | null>, hangsFromEnd: boolean): string[] {
  const [guarded, setGuarded] = useState<string[]>([]);
  const before = useRef<Places | undefined>(undefined);
  before.current = list.current ? measure(list.current) : undefined;

  function guardWhatMoved(): void {
    const earlier = before.current;
    if (!earlier || !list.current || document.hidden) return;
    before.current = measure(list.current);
    const pushedUp = hangsFromEnd && before.current.size > earlier.size;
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

function measure(list: HTMLElement): Places {
  const elements = [...list.querySelectorAll<HTMLElement>("[data-card]")];
  return new Map(elements.map((card) => [card.dataset.card ?? "", card.getBoundingClientRect().top]));
}
