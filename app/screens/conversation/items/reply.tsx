import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useRelay } from "../../../relay/relay.ts";
import { lazy } from "../../../ui/lazy.tsx";
import { StreamedMarkdown } from "../../../ui/markdown/streamed.tsx";
import { ReplyContext, ReplyMedia } from "../../media/in-reply.tsx";
import { mediaInPassing } from "../../media/mentions.ts";
import { localAddresses } from "../../previews/addresses.ts";
import type { ItemProps } from "./props.ts";

const SETTLE_MS = 400;
const MOST_MEDIA_IN_PASSING = 6;

const Offers = lazy(
  async () => (await import("../../previews/offers.tsx")).Offers,
  () => <span hidden />,
);

export function Reply({ item, conversationId, growing }: ItemProps<"agent">): VNode {
  const relay = useRelay();
  const folder = relay.overview.conversations.peek().get(conversationId)?.cwd ?? "";
  const reply = useMemo(
    () => ({ conversationId, itemId: item.id, folder }),
    [conversationId, item.id, folder],
  );
  const text = useSettled(item.text);
  const media = useMemo(() => mediaInPassing(text).slice(0, MOST_MEDIA_IN_PASSING), [text]);
  const addresses = useMemo(() => localAddresses(text), [text]);
  return (
    <ReplyContext.Provider value={reply}>
      <div class="stack">
        <StreamedMarkdown text={item.text} growing={growing} />
        {media.map((path) => (
          <ReplyMedia key={path} path={path} />
        ))}
        {addresses.length > 0 && <Offers conversationId={conversationId} addresses={addresses} />}
      </div>
    </ReplyContext.Provider>
  );
}

/** Searching all of a reply at every chunk would cost more the longer it grew. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLE_MS, text);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
