import type { VNode } from "preact";

interface ShipBarProps {
  conversationId: string;
  /** Changes whenever the files or the commits may have. */
  refreshOn: unknown;
}

/** The button that names the next step, for the dock of Changes. */
export function ShipBar(_props: ShipBarProps): VNode | null {
  return null;
}
