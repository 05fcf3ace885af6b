import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { NewMessage } from "../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { commandNameOf } from "../../../shared/conversations/message.ts";
import { limits } from "../../../shared/http/limits.ts";
import { newId } from "../../relay/id.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import type { Transcript } from "../../relay/transcript.ts";
import { Problem } from "../../ui/feedback.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { AttachButton } from "../attachments/attach-button.tsx";
import { PendingAttachments } from "../attachments/attachments.tsx";
import { runCommand } from "../jobs/commands.ts";
import { RunningJobs } from "../jobs/running-jobs.tsx";
import { PreviewsSheet } from "../previews/lazy.ts";
import { Activity } from "./activity.tsx";
import { Completions } from "./completions.tsx";
import { HeldQueue } from "./held-queue.tsx";
import { ModeChip } from "./mode-chip.tsx";
import { migrateDraft, sendMessage, waitsForNextTurn } from "./outbox-commands.ts";
import { TodosAndTasks } from "./todos.tsx";
import { shellCommandOf } from "./word-at-caret.ts";

const PREVIEW_COMMAND = /^\/preview(?: +(.*))?$/i;

/**
 * A refused message or answer is shown in the transcript. Refusals of these commands are shown above the
 * composer.
 */
const SHOWN_NOWHERE_ELSE = ["settings", "cancel", "stop"] as const;
const NOT_UPLOADED = "A file is not uploaded yet. Wait for it, or remove it.";

const hasKeyboard = matchMedia("(hover: hover) and (pointer: fine)");

export function Composer({
  conversation,
  transcript,
}: {
  conversation: Conversation;
  transcript: Transcript;
}): VNode {
  const relay = useRelay();
  const { id } = conversation;
  const { text = "", attachments = [] } = relay.drafts.message(id);
  const facts = transcript.facts.value;
  const { label, delivery, explanation } = sendButton(relay, conversation, text);
  const element = useRef<HTMLDivElement>(null);
  const setText = (typed: string): void => relay.drafts.editMessage(id, { text: typed });
  const [showsPreviews, setShowsPreviews] = useState(false);
  const sending = useAction();
  /** However often Run is tapped, the same text is one job. */
  const jobId = useMemo(newId, [text]);
  const refused = SHOWN_NOWHERE_ELSE.flatMap((type) => relay.outbox.entriesOf(type, id)).find(
    ({ refusal }) => refusal,
  );
  const isOutdatedProblem = sending.problem === NOT_UPLOADED && relay.uploads.inConversation(id).length === 0;
  const ready = text.trim() !== "" || attachments.length > 0;

  useEffect(() => void sending.run(() => migrateDraft(relay, id)), [id]);

  async function preview(text: string, given = ""): Promise<void> {
    relay.drafts.editMessage(id, { text: "" });
    try {
      const { runPreviewCommand } = await import("../previews/publishing.ts");
      setShowsPreviews(await runPreviewCommand(relay, id, given));
    } catch (error) {
      relay.drafts.restoreMessage(id, text);
      throw error;
    }
  }

  /** A command is in no outbox, so its text stays in the box until the relay has it. */
  async function runInShell(text: string, command: string): Promise<void> {
    if (command === "") return;
    await runCommand(relay, id, { id: jobId, command });
    if (relay.drafts.message(id).text === text) setText("");
  }

  async function sendDraft(): Promise<void> {
    // Read the draft again: a second tap can come before the page is redrawn, and must not send it twice.
    const { text = "", attachments = [] } = relay.drafts.message(id);
    const command = PREVIEW_COMMAND.exec(text.trim());
    if (command) return preview(text, command[1]);
    const shellCommand = shellCommandOf(text);
    if (shellCommand !== undefined) return runInShell(text, shellCommand);
    if (relay.uploads.inConversation(id).length > 0) throw new Error(NOT_UPLOADED);
    if (text.trim() === "" && attachments.length === 0) return;
    if (new Blob([text]).size > limits.promptBytes) {
      throw new Error(
        "A message can be 1 MB at most. Shorten it, or put it in a file for the agent to read.",
      );
    }
    relay.drafts.editMessage(id, { text: "", attachments: [] });
    try {
      await sendMessage(relay, conversation, { text: text.replace(/^ !/, "!"), delivery }, attachments);
    } catch (error) {
      relay.drafts.restoreMessage(id, text, attachments);
      throw error;
    }
  }

  return (
    <div ref={element} class="composer">
      <Problem>{isOutdatedProblem ? undefined : sending.problem}</Problem>
      {refused && (
        <Problem>
          {refused.refusal?.message}{" "}
          <button
            type="button"
            class="button plain"
            onClick={() => sending.run(() => relay.outbox.discard(refused))}
          >
            Dismiss
          </button>
        </Problem>
      )}
      <HeldQueue conversation={conversation} />
      <RunningJobs conversationId={id} />
      <TodosAndTasks
        conversationId={id}
        transcript={transcript}
        isWorking={conversation.state === "working"}
      />
      <Completions
        conversation={conversation}
        commands={facts.commands}
        within={element}
        text={text}
        onChange={setText}
      />
      <PendingAttachments conversationId={id} seesPictures={facts.seesPictures} />
      <div class="composer-bar">
        <ModeChip conversation={conversation} facts={facts} />
        <Activity conversation={conversation} lastEventAt={transcript.lastEventAt} />
      </div>
      <div class="inline">
        <AttachButton conversationId={id} />
        <TextBox
          label="Message"
          placeholder={`Message ${conversation.providerLabel}…`}
          value={text}
          enterSends={hasKeyboard.matches}
          isCode={(typed) => shellCommandOf(typed) !== undefined}
          onInput={setText}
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
      {ready && explanation && (
        <p class="hint">{label === "Run" && sending.busy ? "Starting…" : explanation}</p>
      )}
      {showsPreviews && <PreviewsSheet conversationId={id} onClose={() => setShowsPreviews(false)} />}
    </div>
  );
}

interface SendButton {
  label: "Send" | "Steer" | "Queue" | "Run";
  delivery: NewMessage["delivery"];
  explanation?: string;
}

/** For `/preview`, which never reaches the agent. */
const PREVIEW_BUTTON: SendButton = {
  label: "Send",
  delivery: "queue",
  explanation: "/preview takes a port or a folder, “list” or “close”",
};

const RUN_BUTTON: SendButton = {
  label: "Run",
  delivery: "queue",
  explanation: "Runs in your shell. For a message, put a space first",
};

const queued = (explanation: string): SendButton => ({ label: "Queue", delivery: "queue", explanation });

/** What sending a message would do just now. */
function sendButton(relay: Relay, conversation: Conversation, text: string): SendButton {
  const { turn, state, canSteer, lent, pausedUntil, hold, providerLabel } = conversation;
  if (PREVIEW_COMMAND.test(text.trim())) return PREVIEW_BUTTON;
  if (shellCommandOf(text) !== undefined) return RUN_BUTTON;
  if (lent) return queued("Will be sent once it is back from the terminal");
  if (!turn && hold && hold !== "folder_missing")
    return { label: "Send", delivery: "queue", explanation: "Goes alone: what is held stays held" };
  if (!turn) {
    const explanation = pausedUntil && "Tries now, without waiting for the limit to lift";
    return { label: "Send", delivery: "queue", explanation };
  }
  if (turn.stopping) return queued("Will be sent once the turn has stopped");
  if (!canSteer) return queued(`Will be sent when this turn ends: ${providerLabel} cannot be steered now`);
  if (commandNameOf(text))
    return queued("Will be sent when this turn ends: a command needs a turn of its own");
  if (waitsForNextTurn(relay, conversation))
    return queued("Will be sent when this turn ends: a new mode or model needs a new turn");
  if (state === "waiting") {
    return { label: "Queue", delivery: "steer", explanation: "Will steer in after you answer the question" };
  }
  return { label: "Steer", delivery: "steer" };
}
