import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../shared/conversations.ts";
import type { Mode } from "../../shared/modes.ts";
import { ModePicker, modeWords } from "../providers/mode-picker.tsx";
import { Icon } from "../ui/icon.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { editMessageDraft, messageDraft } from "./message-draft.ts";

export function ModeChip({ conversation }: { conversation: Conversation }): VNode {
  const [open, setOpen] = useState(false);
  const mode = messageDraft(conversation.id).mode ?? conversation.mode;
  const { label } = modeWords[mode];
  const shown = mode === conversation.mode ? label : `${label} next`;

  function choose(chosen: Mode): void {
    editMessageDraft(conversation.id, { mode: chosen });
    setOpen(false);
  }

  return (
    <>
      <button
        type="button"
        class="chip"
        aria-label={`Mode: ${shown}`}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {shown} <Icon name="down" />
      </button>
      {open && (
        <Sheet title="Mode" onClose={() => setOpen(false)}>
          <ModePicker value={mode} onChange={choose} />
          <p class="hint">A change takes effect with your next message.</p>
        </Sheet>
      )}
    </>
  );
}
