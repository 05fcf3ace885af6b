import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Conversation } from "../../shared/conversations.ts";
import { limits } from "../../shared/limits.ts";
import { newId } from "../sync/id.ts";
import { send } from "../sync/sending.ts";
import { Problem } from "../ui/feedback.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { useAction } from "../ui/use-action.ts";
import { Activity } from "./activity.tsx";
import { editMessageDraft, messageDraft, takeBack } from "./message-draft.ts";
import { ModeChip } from "./mode-chip.tsx";
import { sendButton } from "./send-button.ts";

const hasKeyboard = matchMedia("(hover: hover) and (pointer: fine)");

export function Composer({
  conversation,
  heardAt,
}: {
  conversation: Conversation;
  heardAt(): number;
}): VNode {
  const { id } = conversation;
  const { text = "", mode } = messageDraft(id);
  const { label, delivery, explanation } = sendButton(conversation);
  const sending = useAction();
  const ready = text.trim() !== "";

  useEffect(() => {
    if (mode === conversation.mode) editMessageDraft(id, { mode: undefined });
  }, [mode, conversation.mode]);

  async function sendDraft(): Promise<void> {
    // Read afresh: a second tap can come before the page is redrawn.
    const { text = "", mode } = messageDraft(id);
    if (text.trim() === "") return;
    if (new Blob([text]).size > limits.promptBytes) {
      throw new Error(
        "A message can be 1 MB at most. Shorten it, or put it in a file for the agent to read.",
      );
    }
    editMessageDraft(id, { text: "" });
    try {
      await send({ type: "message", id: newId(), conversationId: id, message: { text, delivery, mode } });
    } catch (error) {
      takeBack(id, text);
      throw error;
    }
  }

  return (
    <div class="composer">
      <Problem>{sending.problem}</Problem>
      <div class="composer-bar">
        <ModeChip conversation={conversation} />
        <Activity conversation={conversation} heardAt={heardAt} />
      </div>
      <div class="inline">
        <TextBox
          label="Message"
          placeholder={`Message ${conversation.providerLabel}…`}
          value={text}
          enterSends={hasKeyboard.matches}
          onInput={(typed) => editMessageDraft(id, { text: typed })}
          onSend={() => sending.run(sendDraft)}
        />
        <button
          type="button"
          class={ready ? "button primary" : "button"}
          title={explanation}
          // Keeps the focus in the box, and so a phone's keyboard up.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => sending.run(sendDraft)}
        >
          {label}
        </button>
      </div>
      {ready && explanation && <p class="hint">{explanation}</p>}
    </div>
  );
}
