import type { VNode } from "preact";
import { useRelay } from "../../relay/relay.ts";
import { Empty } from "../../ui/feedback.tsx";
import { Header } from "../../ui/header.tsx";
import { CardList } from "../cards/card-list.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { PeerCardList, usePeerCards } from "../peers/peer-cards.tsx";
import { History } from "./history.tsx";

export function Inbox(): VNode {
  const relay = useRelay();
  const relays = usePeerCards();
  return (
    <>
      <Header title="Inbox" parent="/" />
      <div class="scroller">
        <div class="page">
          <CardList />
          <PeerCardList relays={relays} />
          {relay.overview.cards.value.length === 0 && relays.length === 0 && (
            <Empty title="Nothing waits for you">
              <p>Questions, approvals and plans from every conversation gather here.</p>
            </Empty>
          )}
          <History />
        </div>
      </div>
      <Outcomes />
    </>
  );
}
