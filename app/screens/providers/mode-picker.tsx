import type { VNode } from "preact";
import { type Mode, modes } from "../../../shared/conversations/modes.ts";
import { Option } from "../../ui/option.tsx";

export const modeWords: Record<Mode, { label: string; description: string }> = {
  ask: { label: "Ask", description: "Asks before every action" },
  plan: { label: "Plan", description: "Changes nothing, and ends with a plan for you to review" },
  agent: { label: "Agent", description: "Edits files in its folder, and asks before anything else" },
  autopilot: { label: "Autopilot", description: "Does everything without asking for approval" },
};

export function ModePicker({ value, onChange }: { value: Mode; onChange(mode: Mode): void }): VNode {
  return (
    <div class="group" role="radiogroup" aria-label="Mode">
      {modes.map((mode) => (
        <Option
          key={mode}
          type="radio"
          name="mode"
          {...modeWords[mode]}
          checked={mode === value}
          onChange={() => onChange(mode)}
        />
      ))}
    </div>
  );
}
