import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { connection } from "../sync/live.ts";
import { discard, watchOutbox } from "../sync/outbox.ts";
import type { EntryOf } from "../sync/outbox-format.ts";
import { entriesOf } from "../sync/sending.ts";
import { call } from "../sync/session.ts";
import type { Transcript } from "../sync/transcript.ts";
import { Bubble, type BubbleProps } from "./bubble.tsx";
import { takeBack } from "./message-draft.ts";

/** Messages that the agent does not have yet: those in the relay's queue, then those on this device. */
export function WaitingMessages({
  conversationId,
  transcript,
}: {
  conversationId: string;
  transcript: Transcript;
}): VNode {
  const items = transcript.items.value.map((item) => item.peek());
  const queued = items.filter((item) => item.kind === "user").filter(({ status }) => status === "queued");
  const notAmong = (others: { id: string }[]) => (entry: { id: string }) =>
    !others.some(({ id }) => id === entry.id);
  const accepted = useAccepted(conversationId, transcript).filter(notAmong(items));
  const unsent = entriesOf("message", conversationId).filter(notAmong(items)).filter(notAmong(accepted));

  function cancel(messageId: string): Promise<unknown> {
    return call("DELETE /api/conversations/:id/messages/:messageId", {
      params: { id: conversationId, messageId },
    });
  }

  return (
    <>
      {queued.map(({ id, text, attachments, origin }) => (
        <Bubble
          key={id}
          conversationId={conversationId}
          text={text}
          attachments={attachments}
          origin={origin}
          waiting
          note="Queued"
          action={{ label: "Cancel", run: () => cancel(id) }}
        />
      ))}
      {accepted.map((entry) => (
        <Bubble key={entry.id} {...contentOf(entry)} waiting note="The relay has it" />
      ))}
      {unsent.map((entry) => (
        <Unsent key={entry.id} entry={entry} />
      ))}
    </>
  );
}

/** Messages that have left the outbox, and that the socket has yet to bring back as items. */
function useAccepted(conversationId: string, transcript: Transcript): EntryOf<"message">[] {
  const [accepted, setAccepted] = useState<EntryOf<"message">[]>([]);
  const items = transcript.items.value;

  useEffect(() => {
    return watchOutbox(({ sent }) => {
      if (sent?.type !== "message" || sent.conversationId !== conversationId) return;
      const arrived = transcript.items.peek().some((item) => item.peek().id === sent.id);
      if (!arrived) setAccepted((earlier) => [...earlier, sent]);
    });
  }, [conversationId]);

  useEffect(() => {
    if (accepted.length > 0) setAccepted([]);
  }, [items]);

  return accepted;
}

function contentOf({ conversationId, message, attachments }: EntryOf<"message">): BubbleProps {
  return { conversationId, text: message.text, attachments };
}

function Unsent({ entry }: { entry: EntryOf<"message"> }): VNode {
  const { conversationId, message, attachments, refusal } = entry;
  if (refusal) {
    const edit = async (): Promise<void> => {
      takeBack(conversationId, message.text, attachments);
      await discard(entry);
    };
    return (
      <Bubble
        {...contentOf(entry)}
        waiting
        note="Not sent"
        problem={refusal.message}
        action={{ label: "Edit", run: edit }}
      />
    );
  }
  const note = connection.value === "offline" ? "Waiting to send" : "Sending…";
  return (
    <Bubble
      {...contentOf(entry)}
      waiting
      note={note}
      action={{ label: "Cancel", run: () => discard(entry) }}
    />
  );
}
