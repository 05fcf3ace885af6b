import type { VNode } from "preact";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import { RowText } from "../../ui/option.tsx";

const SMALLEST = 0.01;

const NEARLY_FULL = 0.9;
const percent = new Intl.NumberFormat(undefined, { style: "percent" });

interface MeterProps {
  label: string;
  /** From 0 to 1. Left out, it was not reported. */
  used?: number;
  note?: string;
}

/** A row of a `.group` that shows how much of something is used. */
export function Meter({ label, used, note }: MeterProps): VNode {
  if (used === undefined) return <Figure label={label} note={note} />;
  return (
    <div class="row wraps meter">
      <RowText title={label}>{note}</RowText>
      <span class={used >= NEARLY_FULL ? "urgent" : undefined}>{percent.format(used)} used</span>
      <progress class={used >= NEARLY_FULL ? "full" : undefined} aria-label={label} value={used} />
    </div>
  );
}

export function Figure({ label, note, value }: { label: string; note?: string; value?: string }): VNode {
  return (
    <div class="row">
      <RowText title={label}>{note}</RowText>
      <span class={value === undefined ? "muted" : undefined}>{value ?? "Not reported"}</span>
    </div>
  );
}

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

/** An agent may name any currency, and Intl throws on one that is not three letters. */
export function money({ amount, currency }: { amount: number; currency: string }): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toFixed(2)} ${currency}`;
  const { format } = new Intl.NumberFormat(undefined, { style: "currency", currency });
  return amount > 0 && amount < SMALLEST ? `Under ${format(SMALLEST)}` : format(amount);
}
