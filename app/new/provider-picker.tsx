import type { VNode } from "preact";
import type { ProviderStatus } from "../../shared/providers.ts";
import { Remedy, stateWords } from "../providers/status.tsx";
import { Option } from "../ui/option.tsx";

interface Props {
  providers: ProviderStatus[];
  chosen?: ProviderStatus;
  onChoose(id: string): void;
}

export function ProviderPicker({ providers, chosen, onChoose }: Props): VNode {
  return (
    <div class="group" role="radiogroup" aria-label="Agent">
      {providers.map((provider) => (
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
    </div>
  );
}
