import { Fragment, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PeerCards } from "../../../shared/features/peers.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";
import { formatTime } from "../../ui/time.ts";

const REFRESH_MS = 20_000;

/** The open cards of paired relays, fetched again while they are on screen. */
export function usePeerCards(): PeerCards[] {
  const relay = useRelay();
  const [round, setRound] = useState(0);
  const relays =
    useResource(() => relay.call("GET /api/peers/cards"), { topic: "peers", refreshOn: round }).value
      ?.relays ?? [];

  useEffect(() => {
    if (relays.length === 0) return undefined;
    const refresh = (): void => setRound((last) => (document.hidden ? last : last + 1));
    const timer = setInterval(refresh, REFRESH_MS);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [relays.length]);

  return relays.filter(({ cards, problem }) => cards.length > 0 || problem);
}

/** Each card links to its own relay, because only that relay can take the answer. */
export function PeerCardList({ relays }: { relays: PeerCards[] }): VNode {
  return (
    <>
      {relays.map(({ name, url, cards, problem }) => (
        <Fragment key={name}>
          <h2 class="caption">On {name}</h2>
          <Problem>{problem}</Problem>
          <div class="group">
            {cards.map(({ id, conversationId, conversationTitle, kind, question, createdAt }) => (
              <a
                key={id}
                class="row"
                href={url + conversationPath(conversationId, id)}
                target="_blank"
                rel="noreferrer"
              >
                <RowText title={question}>
                  {conversationTitle} · {kind} · {formatTime(createdAt)}
                </RowText>
                <Icon name="next" />
              </a>
            ))}
          </div>
        </Fragment>
      ))}
    </>
  );
}
