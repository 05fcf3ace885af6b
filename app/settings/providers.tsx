import type { VNode } from "preact";
import { Remedy, stateWords, useProviders } from "../providers/status.tsx";
import { RowText } from "../ui/option.tsx";
import { Fetched } from "../ui/resource.tsx";

export function Providers(): VNode {
  return (
    <Fetched from={useProviders()}>
      {(providers) => (
        <>
          <ul class="group">
            {providers.map((provider) => (
              <li key={provider.id}>
                <div class="row">
                  <RowText title={provider.label}>{provider.description}</RowText>
                  <span class={provider.state === "ready" ? "tag" : "tag warning"}>
                    {stateWords[provider.state]}
                  </span>
                </div>
                <Remedy provider={provider} />
              </li>
            ))}
          </ul>
          <p class="hint">
            To add any other ACP agent, name its command under <code>providers</code> in{" "}
            <code>config.json</code>.
          </p>
        </>
      )}
    </Fetched>
  );
}
