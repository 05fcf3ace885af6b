import type { VNode } from "preact";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import { Figure, Meter } from "./meter.tsx";
import { money } from "./money.ts";

const tokens = new Intl.NumberFormat(undefined, { notation: "compact" });

export function ConversationUsage({ facts: { context, cost } }: { facts: AgentFacts }): VNode {
  return (
    <div class="group">
      <Meter
        label="Context"
        used={context && context.size > 0 ? context.used / context.size : undefined}
        note={context && `${tokens.format(context.used)} of ${tokens.format(context.size)} tokens`}
      />
      <Figure label="Cost so far" value={cost && money(cost)} />
    </div>
  );
}
