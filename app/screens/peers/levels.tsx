import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { type Level, levels } from "../../../shared/features/peers.ts";
import { Option } from "../../ui/option.tsx";

export const levelNames: Record<Level, string> = { read: "Read", prompt: "Prompt", full: "Full" };

const descriptions: Record<Level, string> = {
  read: "List, read and watch conversations",
  prompt: "Also send them messages",
  full: "Also start, change and stop them, and answer their questions",
};

interface LevelPickerProps {
  level: Level | undefined;
  /** Offers no level at all, under this description. */
  none?: string;
  onChange(level: Level | undefined): void;
}

export function LevelPicker({ level, none, onChange }: LevelPickerProps): VNode {
  const name = useId();
  const option = (value: Level | undefined, label: string, description: string): VNode => (
    <Option
      key={label}
      type="radio"
      name={name}
      label={label}
      description={description}
      checked={level === value}
      onChange={() => onChange(value)}
    />
  );
  return (
    <fieldset class="stack">
      <legend class="caption">What its agents may do here</legend>
      <div class="group">
        {none && option(undefined, "Nothing", none)}
        {levels.map((each) => option(each, levelNames[each], descriptions[each]))}
      </div>
    </fieldset>
  );
}
