import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import type { Transcript } from "../../relay/transcript.ts";
import { Empty, Problem, Waiting } from "../../ui/feedback.tsx";
import { MoreButton } from "../../ui/more-button.tsx";
import { CardList } from "../cards/card-list.tsx";
import { revealCard } from "../cards/open-questions.tsx";
import { Outcomes } from "../cards/outcomes.tsx";
import { useMarkRead } from "../home/mark-read.ts";
import { useFoundItem } from "../search/found-item.ts";
import { keepPlace, type PlaceKeeper } from "./keep-place.ts";
import { Older } from "./older.tsx";
import { Rows } from "./rows.tsx";
import { WaitingMessages } from "./waiting-messages.tsx";

interface Props {
  conversation: Conversation;
  transcript: Transcript;
}

export function TranscriptView({ conversation, transcript }: Props): VNode {
  const relay = useRelay();
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const place = useRef<PlaceKeeper | undefined>(undefined);
  const { id } = conversation;
  const state = transcript.state.value;

  useLayoutEffect(() => {
    if (scroller.current && content.current) place.current = keepPlace(scroller.current, content.current);
    return place.current?.stop;
  }, []);

  const newestMessage = relay.outbox.entriesOf("message", id).at(-1);
  useLayoutEffect(() => {
    if (newestMessage && !newestMessage.refusal) place.current?.toEnd();
  }, [newestMessage?.id]);

  const wanted = useLocation().query.card;
  const wantedIsOpen = relay.overview.cards.value.some((card) => card.id === wanted);
  useEffect(() => {
    if (wanted && wantedIsOpen) revealCard(wanted);
  }, [wanted, wantedIsOpen, state]);

  useMarkRead(conversation);
  const found = useFoundItem(transcript, content, place);
  const gap = (
    <div key="gap" class="stack gap">
      <MoreButton load={transcript.narrowGap}>Later messages</MoreButton>
      <button type="button" class="button plain muted" onClick={() => place.current?.toEnd()}>
        Skip to the end
      </button>
    </div>
  );

  return (
    <div ref={scroller} class="scroller transcript">
      <div ref={content} class="page">
        {transcript.hasOlder.value && <Older transcript={transcript} scroller={scroller} />}
        <Beginning conversation={conversation} transcript={transcript} />
        <Rows
          transcript={transcript}
          working={conversation.turn !== undefined}
          conversationId={id}
          foundId={found.id}
          gap={gap}
        />
        <Problem>{found.problem}</Problem>
        <WaitingMessages conversation={conversation} transcript={transcript} />
        <Outcomes conversationId={id} />
        <CardList conversationId={id} />
      </div>
    </div>
  );
}

/** Stands where the items would be, while there are none. */
function Beginning({ conversation, transcript }: Props): VNode | null {
  const relay = useRelay();
  const state = transcript.state.value;
  if (state === "missing") return <Empty title="This conversation was deleted" />;
  if (state === "loading" && relay.connection.value !== "offline") return <Waiting />;
  if (state === "loading") {
    return (
      <Empty title="Not on this device yet">
        <p>Its messages will show when the connection returns. What you write now is sent then.</p>
      </Empty>
    );
  }
  const begun =
    transcript.items.value.length > 0 || relay.outbox.entriesOf("message", conversation.id).length > 0;
  if (begun || conversation.openCards > 0) return null;
  return (
    <Empty
      title={
        conversation.attached ? "No questions right now" : `What should ${conversation.providerLabel} do?`
      }
    >
      <p>
        It works in <code>{conversation.cwd}</code>
      </p>
    </Empty>
  );
}
