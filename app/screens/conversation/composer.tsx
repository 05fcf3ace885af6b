import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { NewMessage } from "../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { limits } from "../../../shared/http/limits.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import type { Transcript } from "../../relay/transcript.ts";
import { Problem } from "../../ui/feedback.tsx";
import { hasKeyboard } from "../../ui/layout.ts";
import { TextBox } from "../../ui/text-box.tsx";
import { useAction } from "../../ui/use-action.ts";
import { AttachButton } from "../attachments/attach-button.tsx";
import { PendingAttachments } from "../attachments/attachments.tsx";
import { runCommand } from "../jobs/commands.ts";
import { RunningJobs } from "../jobs/running-jobs.tsx";
import { PreviewsSheet } from "../previews/lazy.ts";
import { Activity, StopButton } from "./activity.tsx";
import { Completions, rememberCommand } from "./completions.tsx";
import { useHeadStart } from "./head-start.ts";
import { HeldQueue } from "./held-queue.tsx";
import { ModeChip } from "./mode-chip.tsx";
import { migrateDraft, sendMessage } from "./outbox-commands.ts";
import { PREVIEW_COMMAND, sendButton } from "./send-button.ts";
import { TodosAndTasks } from "./todos.tsx";
import { shellCommandOf } from "./word-at-caret.ts";

/**
 * A refused message or answer is shown in the transcript. Refusals of these commands are shown above the
 * composer.
 */
const SHOWN_NOWHERE_ELSE = ["settings", "cancel", "stop"] as const;
const NOT_UPLOADED = "A file is not uploaded yet. Wait for it, or remove it.";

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

  const isResting = conversation.state !== "working" && !conversation.turn && !conversation.attached;
  const { mode, model, effort } = conversation;
  useHeadStart(id, isResting && shellCommandOf(text) === undefined ? text : "", { mode, model, effort });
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

  async function sendDraft(delivery: NewMessage["delivery"]): Promise<void> {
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
      rememberCommand(relay, conversation, text);
    } catch (error) {
      relay.drafts.restoreMessage(id, text, attachments);
      throw error;
    }
  }

  const sends = (how: NewMessage["delivery"]) => ({
    // Keeps the focus in the box, and so a phone's keyboard up.
    onMouseDown: (event: MouseEvent): void => event.preventDefault(),
    onClick: (): Promise<void> => sending.run(() => sendDraft(how)),
  });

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
      <Activity conversation={conversation} lastEventAt={transcript.lastEventAt} />
      {ready && explanation && (
        <p class="composer-hint">
          <span>{label === "Run" && sending.busy ? "Starting…" : explanation}</span>
          {delivery === "steer" && (
            <button type="button" class="button plain" {...sends("queue")}>
              Queue instead
            </button>
          )}
        </p>
      )}
      <div class="composer-box">
        <PendingAttachments conversationId={id} seesPictures={facts.seesPictures} />
        <TextBox
          label="Message"
          placeholder={`Message ${conversation.providerLabel}…`}
          value={text}
          enterSends={hasKeyboard.value}
          isCode={(typed) => shellCommandOf(typed) !== undefined}
          onInput={setText}
          onSend={() => sending.run(() => sendDraft(delivery))}
        />
        <div class="composer-bar">
          <AttachButton conversationId={id} />
          <ModeChip conversation={conversation} facts={facts} />
          <StopButton conversation={conversation} run={sending.run} />
          <button
            type="button"
            class={ready ? "chip send primary" : "chip send"}
            title={explanation}
            {...sends(delivery)}
          >
            {label}
          </button>
        </div>
      </div>
      {showsPreviews && <PreviewsSheet conversationId={id} onClose={() => setShowsPreviews(false)} />}
    </div>
  );
}
