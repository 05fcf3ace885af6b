import { signal } from "@preact/signals";

const wideScreen = matchMedia("(min-width: 900px)");

/** There is room for the list of conversations beside the screen. */
export const wide = signal(wideScreen.matches);

export function trackLayout(): void {
  wideScreen.addEventListener("change", () => {
    wide.value = wideScreen.matches;
  });

  // Safari lays its keyboard over the page and scrolls the header away, where others shrink the page.
  const viewport = window.visualViewport;
  viewport?.addEventListener("resize", () => {
    const covered = viewport.scale === 1 && viewport.height < document.documentElement.clientHeight - 1;
    document.body.style.height = covered ? `${viewport.height}px` : "";
    if (covered) scrollTo(0, 0);
  });
}
