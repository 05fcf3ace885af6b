import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentFacts } from "../../shared/agent.ts";
import type { Conversation, TurnSettings } from "../../shared/conversations.ts";
import { ModePicker, modeWords } from "../providers/mode-picker.tsx";
import { labelIn, OfferPicker } from "../providers/offer-picker.tsx";
import { Icon } from "../ui/icon.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { ConversationUsage } from "../usage/conversation-usage.tsx";
import { changesSettings, editMessageDraft, messageDraft } from "./message-draft.ts";

/** The mode, model and effort of the next message, and what the conversation has used. */
export function ModeChip({ conversation, facts }: { conversation: Conversation; facts: AgentFacts }): VNode {
  const [open, setOpen] = useState(false);
  const draft = messageDraft(conversation.id);
  const present = {
    mode: conversation.mode,
    model: conversation.model ?? facts.model,
    effort: conversation.effort ?? facts.effort,
  };
  const { mode = present.mode, model = present.model, effort = present.effort } = draft;
  // "default" is how an agent says that no model was chosen.
  const modelName = model && model !== "default" ? ` · ${labelIn(facts.models, model)}` : "";
  const names = modeWords[mode].label + modelName;
  const suffix = changesSettings(draft, conversation) ? "next" : "";

  function choose<Name extends keyof TurnSettings>(name: Name, value: TurnSettings[Name]): void {
    editMessageDraft(conversation.id, { [name]: value === present[name] ? undefined : value });
    if (name === "mode") setOpen(false);
  }

  return (
    <>
      <button
        type="button"
        class="chip mode-chip"
        aria-label={`Mode: ${names} ${suffix}`.trim()}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        <span class="fold-title">{names}</span> {suffix} <Icon name="down" />
      </button>
      {open && (
        <Sheet title="Mode and model" onClose={() => setOpen(false)}>
          <ModePicker value={mode} onChange={(chosen) => choose("mode", chosen)} />
          {conversation.guarded && (
            <p class="hint">Guarded: its loop decides what asks, in every mode. Plan also refuses changes.</p>
          )}
          <div class="inline offers">
            <OfferPicker
              label="Model"
              offered={facts.models}
              value={model}
              onChange={(id) => choose("model", id)}
            />
            <OfferPicker
              label="Effort"
              offered={facts.efforts}
              value={effort}
              onChange={(id) => choose("effort", id)}
            />
          </div>
          <p class="hint">
            A change takes effect with your next message.
            {!facts.models && " An agent that offers a choice of models lists them once it has started."}
          </p>
          <ConversationUsage facts={facts} />
        </Sheet>
      )}
    </>
  );
}
