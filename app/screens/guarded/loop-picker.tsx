import type { VNode } from "preact";
import type { LoopStatus } from "../../../shared/features/guarded.ts";
import { Option } from "../../ui/option.tsx";

interface Props {
  loops: LoopStatus[];
  chosen?: string;
  onChoose(name: string): void;
}

export function LoopPicker({ loops, chosen, onChoose }: Props): VNode {
  return (
    <div class="group" role="radiogroup" aria-label="Loop">
      {loops.map(({ name, description, unavailable }) => (
        <Option
          key={name}
          type="radio"
          name="loop"
          label={name}
          description={unavailable ? <span class="warning">{unavailable}</span> : description}
          checked={name === chosen}
          onChange={() => onChoose(name)}
        />
      ))}
    </div>
  );
}
