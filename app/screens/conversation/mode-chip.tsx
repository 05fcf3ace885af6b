import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { TurnSettings } from "../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { inBackground } from "../../relay/background.ts";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { labelIn, ModePicker, modeWords, OfferPicker } from "../providers/pickers.tsx";
import { ConversationUsage } from "../usage/meters.tsx";
import { changeSettings, shownSettings, waitsForNextTurn } from "./outbox-commands.ts";

/** The conversation's mode, model and effort, and what it has used. */
export function ModeChip({ conversation, facts }: { conversation: Conversation; facts: AgentFacts }): VNode {
  const relay = useRelay();
  const [open, setOpen] = useState(false);
  const { mode, model = facts.model, effort = facts.effort } = shownSettings(relay, conversation);
  // "default" is how an agent says that no model was chosen.
  const modelName = model && model !== "default" ? ` · ${labelIn(facts.models, model)}` : "";
  const names = modeWords[mode].label + modelName;
  const suffix = waitsForNextTurn(relay, conversation) ? "next" : "";

  function choose<Name extends keyof TurnSettings>(name: Name, value: TurnSettings[Name]): void {
    inBackground("change the settings", changeSettings(relay, conversation.id, { [name]: value }));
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
            A mode holds at once, for open approvals too. A model or effort holds from the next turn. A queued
            message gains no freedom.
            {!facts.models && " An agent that offers a choice of models lists them once it has started."}
          </p>
          <ConversationUsage facts={facts} />
        </Sheet>
      )}
    </>
  );
}
