import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { HunkLine } from "../../../shared/features/changes.ts";
import { clip } from "../../../shared/text/clip.ts";
import { MESSAGE_DRAFT } from "../../relay/drafts.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { Sheet } from "../../ui/sheet.tsx";
import { TextBox } from "../../ui/text-box.tsx";

const QUOTED_CHARACTERS = 500;

interface QuoteProps {
  conversationId: string;
  path: string;
  line: HunkLine;
  onClose(): void;
}

/** Adds a line, and what the owner says about it, to the next message. */
export function QuoteSheet({ conversationId, path, line, onClose }: QuoteProps): VNode {
  const relay = useRelay();
  const body = useRef<HTMLDivElement>(null);
  const fileAndLine = `${path}:${line.number}`;
  const draftKey = `${MESSAGE_DRAFT}${conversationId}:comment:${fileAndLine}`;
  const comment = relay.drafts.read<string>(draftKey) ?? "";
  const excerpt = clip(line.text.trim(), QUOTED_CHARACTERS);

  useLayoutEffect(() => body.current?.querySelector("textarea")?.focus(), []);

  function add(): void {
    const heading = line.kind === "removed" ? `${fileAndLine} (removed line)` : fileAndLine;
    const quote = [heading, `> ${excerpt}`, comment.trim()].join("\n").trimEnd();
    const earlier = relay.drafts.message(conversationId).text?.trimEnd();
    relay.drafts.editMessage(conversationId, { text: earlier ? `${earlier}\n\n${quote}` : quote });
    relay.drafts.write(draftKey, undefined);
    onClose();
  }

  return (
    <Sheet title={fileAndLine} onClose={onClose}>
      <div ref={body} class="stack">
        <code class={`quoted-line ${line.kind}`}>{excerpt || " "}</code>
        <TextBox
          label="Comment"
          placeholder="What should change?"
          value={comment}
          onInput={(typed) => relay.drafts.write(draftKey, typed || undefined)}
          onSend={add}
        />
        <button type="button" class="button primary" onClick={add}>
          Add to message
        </button>
      </div>
    </Sheet>
  );
}

/** For a screen's dock, while a message is being put together. */
export function draftReminder(relay: Relay, conversationId: string): VNode | undefined {
  if (!relay.drafts.message(conversationId).text) return undefined;
  return (
    <div class="stack">
      <a class="button primary" href={`/c/${conversationId}`}>
        Go to your message
      </a>
    </div>
  );
}
