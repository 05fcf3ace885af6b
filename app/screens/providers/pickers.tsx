import type { VNode } from "preact";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import { type Mode, modes } from "../../../shared/conversations/modes.ts";
import { Option } from "../../ui/option.tsx";

export const modeWords: Record<Mode, { label: string; description: string }> = {
  ask: { label: "Ask", description: "Asks before every action" },
  plan: { label: "Plan", description: "Changes nothing, and ends with a plan for you to review" },
  agent: {
    label: "Agent",
    description: "Edits files in its folder, follows the project's rules, and asks about the rest",
  },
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

type Offered = NonNullable<AgentFacts["models"]>;

export function labelIn(offered: Offered | undefined, id: string): string {
  return offered?.find((option) => option.id === id)?.label ?? id;
}

interface PickerProps {
  label: string;
  offered: Offered | undefined;
  value: string | undefined;
  onChange(id: string): void;
}

/** One of the models or efforts that an agent offers. Draws nothing if it offers none. */
export function OfferPicker({ label, offered = [], value = "", onChange }: PickerProps): VNode | null {
  if (offered.length === 0) return null;
  return (
    <label class="field">
      {label}
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {!offered.some(({ id }) => id === value) && (
          <option value={value} disabled>
            {value || "The agent's default"}
          </option>
        )}
        {offered.map((option) => (
          <option key={option.id} value={option.id}>
            {option.label}
          </option>
        ))}
      </select>
    </label>
  );
}
