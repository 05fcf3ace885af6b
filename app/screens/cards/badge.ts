import { effect } from "@preact/signals";
import { inBackground } from "../../relay/background.ts";
import { cards } from "../../relay/overview.ts";

/** Keeps the number of open cards on the app's icon and in its tab. */
export function showCardCount(): void {
  effect(() => {
    const open = cards.value.length;
    document.title = open > 0 ? `(${open}) Beckon` : "Beckon";
    inBackground("set its badge", navigator.setAppBadge?.(open));
  });
}
