import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import { count } from "../../../shared/text/count.ts";
import { withCode } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Option, RowText, toggled } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { Remedy, stateInWords } from "../providers/status.tsx";
import type { SheetProps } from "./chips.tsx";
import { type Agent, canCompete } from "./choices.ts";

export function AgentSheet({ choices, onClose }: SheetProps): VNode {
  const { providers, agents, picks, pick } = choices;
  const rivals = providers.filter(canCompete);
  const ticked = picks.agents;
  return (
    <Sheet title="Agent" onClose={onClose}>
      {ticked ? (
        <div class="group">
          {rivals.map(({ id, label, description }) => (
            <Option
              key={id}
              type="checkbox"
              label={label}
              description={description && withCode(description)}
              checked={ticked.includes(id)}
              onChange={(checked) => pick("agents", toggled(ticked, id, checked))}
            />
          ))}
        </div>
      ) : (
        <OneAgent choices={choices} onClose={onClose} />
      )}
      {(ticked || rivals.length > 1) && !choices.isForSchedule && (
        <label class="switch">
          <input
            type="checkbox"
            checked={ticked !== undefined}
            onChange={() => pick("agents", ticked ? undefined : agents.map(({ id }) => id))}
          />
          Compare several agents
        </label>
      )}
      {ticked && <p class="hint">Each gets the same message, and a worktree of its own.</p>}
    </Sheet>
  );
}

/** The sheet stays open on an agent that is not ready, to show how to mend that. */
function OneAgent({ choices: { providers, agents, pick }, onClose }: SheetProps): VNode {
  const [showAll, setShowAll] = useState(false);
  const isChosen = ({ id }: Agent): boolean => id === agents[0]?.id;
  // The first is always offered, so that a newcomer sees a real agent and how to install it.
  const shown = providers.filter(
    (each, index) => showAll || index === 0 || isChosen(each) || !needsMending(each),
  );

  function choose(agent: Agent): void {
    pick("agent", agent.id);
    if (!needsMending(agent)) onClose();
  }

  return (
    <div class="group" role="radiogroup" aria-label="Agent">
      {shown.map((agent) => (
        <div key={agent.id}>
          <Option
            type="radio"
            name="provider"
            label={agent.label}
            description={
              needsMending(agent) ? (
                <span class="warning">{stateInWords(agent)}</span>
              ) : (
                agent.description && withCode(agent.description)
              )
            }
            checked={isChosen(agent)}
            onChange={() => choose(agent)}
          />
          {isChosen(agent) && hasStatus(agent) && <Remedy provider={agent} />}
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

/** Draws nothing for an agent that is ready. */
export function AgentRemedy({ agent }: { agent: Agent }): VNode | null {
  if (!needsMending(agent)) return null;
  return (
    <div class="group">
      <div>
        <p class="row">
          <RowText title={agent.label}>
            <span class="warning">{stateInWords(agent)}</span>
          </RowText>
        </p>
        <Remedy provider={agent} />
      </div>
    </div>
  );
}

/** An agent that is known only from its conversations has none. */
function hasStatus(agent: Agent): agent is ProviderStatus {
  return agent.state !== undefined;
}

function needsMending(
  agent: Agent,
): agent is ProviderStatus & { state: Exclude<ProviderStatus["state"], "ready"> } {
  return hasStatus(agent) && agent.state !== "ready";
}
