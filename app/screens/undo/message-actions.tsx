// The ways back from a transcript: a message's actions, an undo's own Undo, and what a failed turn offers.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import { useRelay } from "../../relay/relay.ts";
import type { Transcript } from "../../relay/transcript.ts";
import { useCopying } from "../../ui/copy-button.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { sendMessage } from "../conversation/outbox-commands.ts";
import { ForkSheet } from "./fork-sheet.tsx";
import { UndoSheet } from "./undo-sheet.tsx";

interface ActionsProps<Kind> {
  item: Item & { kind: Kind };
  conversationId: string;
}

type Opened = "menu" | "edit" | "undo" | "fork";

export function MessageActions({ item, conversationId }: ActionsProps<"user">): VNode {
  const relay = useRelay();
  const [open, setOpen] = useState<Opened>();
  // Read only while a sheet is open, so that a long transcript is not redrawn at each change of the conversation.
  const conversation = open && relay.overview.conversations.value.get(conversationId);
  const canGoBack = !conversation?.lent;
  const onClose = (): void => setOpen(undefined);
  const row = (opens: Opened, title: string, description: string): VNode => (
    <button type="button" class="row" onClick={() => setOpen(opens)}>
      <RowText title={title}>{description}</RowText>
    </button>
  );
  return (
    <>
      <button
        type="button"
        class="icon-button muted"
        aria-label="Actions"
        aria-haspopup="dialog"
        onClick={() => setOpen("menu")}
      >
        <Icon name="more" />
      </button>
      {open === "menu" && (
        <Sheet title="This message" onClose={onClose}>
          <div class="group">
            {item.text && <CopyRow text={item.text} />}
            {canGoBack &&
              !item.origin &&
              row("edit", "Edit and resend", "Go back to before it, with its text in the box")}
            {canGoBack && row("undo", "Undo to here", "Take back the files, the conversation or both")}
            {row("fork", "Fork", "Try another way in a new conversation")}
          </div>
        </Sheet>
      )}
      {conversation && (open === "edit" || open === "undo") && (
        <UndoSheet conversation={conversation} item={item} edits={open === "edit"} onClose={onClose} />
      )}
      {conversation && open === "fork" && (
        <ForkSheet conversation={conversation} messageId={item.id} onClose={onClose} />
      )}
    </>
  );
}

function CopyRow({ text }: { text: string }): VNode {
  const { outcome, copy } = useCopying(() => text);
  return (
    <button type="button" class="row" aria-live="polite" onClick={copy}>
      <RowText title={outcome ?? "Copy"} />
    </button>
  );
}

export function UndoItem({ item, conversationId }: ActionsProps<"undo">): VNode {
  const relay = useRelay();
  const [isOpen, setIsOpen] = useState(false);
  const conversation = isOpen && relay.overview.conversations.value.get(conversationId);
  return (
    <div class="undo-item">
      <p class="notice as-typed">{item.text}</p>
      <button type="button" class="button plain" aria-haspopup="dialog" onClick={() => setIsOpen(true)}>
        Undo this
      </button>
      {conversation && <UndoSheet conversation={conversation} item={item} onClose={() => setIsOpen(false)} />}
    </div>
  );
}

export function FailedTurn({
  conversation,
  transcript,
}: {
  conversation: Conversation;
  transcript: Transcript;
}): VNode | null {
  const relay = useRelay();
  const action = useAction();
  const [handsOver, setHandsOver] = useState(false);
  const isSending = (): boolean => relay.outbox.entriesOf("message", conversation.id).length > 0;
  if (conversation.state !== "failed" || conversation.hold === "folder_missing" || isSending()) return null;

  async function retry(): Promise<void> {
    if (isSending()) return;
    const items = transcript.items.peek().map((item) => item.peek());
    const turnId = items.findLast((item) => item.turnId)?.turnId;
    const message = items.find(({ id }) => id === turnId);
    if (message?.kind === "user" && !message.origin && message.status !== "resent")
      await sendMessage(
        relay,
        conversation,
        { text: message.text, resends: message.id },
        message.attachments,
      );
    else await sendMessage(relay, conversation, { text: "The last turn failed. Go on from where you were." });
  }

  return (
    <div class="stack">
      <Problem>{action.problem}</Problem>
      <div class="inline failed-turn">
        {!conversation.lent && (
          <button type="button" class="button tinted" onClick={() => action.run(retry)}>
            Retry
          </button>
        )}
        <button type="button" class="button plain" aria-haspopup="dialog" onClick={() => setHandsOver(true)}>
          Continue with…
        </button>
      </div>
      {handsOver && <ForkSheet conversation={conversation} handsOver onClose={() => setHandsOver(false)} />}
    </div>
  );
}
