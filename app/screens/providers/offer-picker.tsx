import type { VNode } from "preact";
import type { AgentFacts } from "../../../shared/agents/agent.ts";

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
