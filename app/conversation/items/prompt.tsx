import type { VNode } from "preact";
import type { PromptStatus } from "../../../shared/items.ts";
import { newId } from "../../sync/id.ts";
import { send } from "../../sync/sending.ts";
import { Bubble } from "../bubble.tsx";
import type { ItemProps } from "./props.ts";

const notes: Partial<Record<PromptStatus, string>> = {
  steered: "Steered into the turn",
  stopped: "Stopped before it was answered",
  unknown: "The agent may not have got this",
};

export function Prompt({ item: { text, status }, conversationId }: ItemProps<"user">): VNode {
  const resend = {
    label: "Resend",
    run: () => send({ type: "message", id: newId(), conversationId, message: { text } }),
  };
  const unanswered = status === "stopped" || status === "unknown";
  return <Bubble text={text} note={notes[status]} action={unanswered ? resend : undefined} />;
}
