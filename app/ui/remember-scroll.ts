import type { RefCallback } from "preact";

/** A ref that returns a scrolling box to where it was when it was last on screen. */
export function rememberScroll(): RefCallback<HTMLElement> {
  let top = 0;
  return (box) => {
    if (!box) return undefined;
    box.scrollTop = top;
    // Not on scroll events: the last may come when the box has left the page, and then reads as zero.
    return () => {
      top = box.scrollTop;
    };
  };
}
