import type { RefCallback } from "preact";

/** A ref that returns a scrolling box to where it was when it was last on screen. */
export function rememberScroll(): RefCallback<HTMLElement> {
  let top = 0;
  return (box) => {
    if (!box) return;
    box.scrollTop = top;
    box.onscroll = () => {
      top = box.scrollTop;
    };
  };
}
