import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import { count } from "../../../shared/text/count.ts";
import { Icon } from "../../ui/icon.tsx";
import { Option, RowText, toggled } from "../../ui/option.tsx";
import { Remedy, stateWords } from "../providers/status.tsx";

interface Props {
  providers: ProviderStatus[];
  chosen?: ProviderStatus;
  onChoose(id: string): void;
}

/** Only an agent that is ready, and works on this machine, can have a worktree. */
export function canCompete({ state, place }: ProviderStatus): boolean {
  return state === "ready" && place !== "repository";
}

interface SeveralProps {
  providers: ProviderStatus[];
  ticked: string[];
  onChange(ticked: string[]): void;
}

export function SeveralPicker({ providers, ticked, onChange }: SeveralProps): VNode {
  return (
    <div class="group">
      {providers.map(({ id, label, description }) => (
        <Option
          key={id}
          type="checkbox"
          label={label}
          description={description}
          checked={ticked.includes(id)}
          onChange={(checked) => onChange(toggled(ticked, id, checked))}
        />
      ))}
    </div>
  );
}

export function ProviderPicker({ providers, chosen, onChoose }: Props): VNode {
  const [showAll, setShowAll] = useState(false);
  // The first is always offered, so that a newcomer sees a real agent and how to install it.
  const likely = providers.filter(
    (provider, index) => index === 0 || provider === chosen || provider.state === "ready",
  );
  const shown = showAll ? providers : likely;
  return (
    <div class="group" role="radiogroup" aria-label="Agent">
      {shown.map((provider) => (
        <div key={provider.id}>
          <Option
            type="radio"
            name="provider"
            label={provider.label}
            description={
              provider.state === "ready" ? (
                provider.description
              ) : (
                <span class="warning">{stateWords[provider.state]}</span>
              )
            }
            checked={provider === chosen}
            onChange={() => onChoose(provider.id)}
          />
          {provider === chosen && <Remedy provider={provider} />}
        </div>
      ))}
      {shown.length < providers.length && (
        <button type="button" class="row" onClick={() => setShowAll(true)}>
          <Icon name="down" />
          <RowText title={count(providers.length - shown.length, "more agent")} />
        </button>
      )}
    </div>
  );
}
