import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Origin } from "../../../shared/conversations/message.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import { CodeBox } from "../../ui/code-box.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { LongText } from "../../ui/gradual.tsx";
import { useAction } from "../../ui/use-action.ts";
import { Attachments } from "../attachments/attachments.tsx";
import { LocalFiles } from "../attachments/local-file.tsx";
import { EventRows, OriginBadge } from "../teamwork/message-origin.tsx";
import { splitAtFences } from "./passages.ts";

/** A message over either limit is longer than the ten lines shown of a shortened one, even on a desktop. */
const LONG = { characters: 1200, lines: 14 };

export interface BubbleProps {
  conversationId: string;
  text: string;
  attachments?: Attachment[];
  /** Attachments that are only on this device so far. */
  files?: File[];
  origin?: Origin;
  /** Its status, such as "Queued". A message that was simply sent has none. */
  note?: string;
  /** The agent does not have it yet. */
  waiting?: boolean;
  problem?: string;
  action?: { label: string; run(): Promise<unknown> };
  /** Stands beside it. */
  menu?: VNode;
}

/** A message to the agent: the owner's, unless it has an origin. */
export function Bubble(props: BubbleProps): VNode {
  const { conversationId, text, attachments = [], origin, note, waiting, problem, action, menu } = props;
  const acting = useAction();
  if (origin?.kind === "event")
    return <EventRows text={text} note={waiting ? "The agent gets this next" : undefined} />;
  return (
    <div class="message">
      {origin && <OriginBadge origin={origin} />}
      {attachments.length > 0 && <Attachments conversationId={conversationId} attachments={attachments} />}
      <LocalFiles files={props.files ?? []} />
      {text.trim() === "" ? menu : <BubbleText text={text} waiting={waiting} menu={menu} />}
      <Problem>{acting.problem ?? problem}</Problem>
      {note && (
        <p class="message-note">
          <span>{note}</span>
          {action && (
            <button
              type="button"
              class="button plain"
              disabled={acting.busy}
              onClick={() => acting.run(action.run)}
            >
              {action.label}
            </button>
          )}
        </p>
      )}
    </div>
  );
}

function BubbleText({ text, waiting, menu }: Pick<BubbleProps, "text" | "waiting" | "menu">): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const passages = useMemo(() => splitAtFences(text), [text]);
  const isLong = text.length > LONG.characters || text.split("\n").length > LONG.lines;
  return (
    <>
      <div class="bubble-row">
        {menu}
        <div class={waiting ? "bubble unsent" : "bubble"}>
          <div class={isLong && !showsAll ? "shortened" : undefined}>
            {passages.map((passage, index) =>
              passage.isCode ? (
                <CodeBox key={index} text={() => passage.text} wrap>
                  <LongText text={passage.text} />
                </CodeBox>
              ) : (
                <p key={index} class="as-typed" dir="auto">
                  <LongText text={passage.text} />
                </p>
              ),
            )}
          </div>
        </div>
      </div>
      {isLong && (
        <button type="button" class="button plain show-all" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show less" : "Show all"}
        </button>
      )}
    </>
  );
}
