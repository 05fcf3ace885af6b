import type { ComponentChildren, VNode } from "preact";
import { type Relay, RelayContext } from "../relay/relay.ts";

/** Inside it, `useRelay()` gives this relay. */
export function On({ relay, children }: { relay: Relay; children: ComponentChildren }): VNode {
  return <RelayContext.Provider value={relay}>{children}</RelayContext.Provider>;
}
