import type { PlanWindow } from "../agents/agent.ts";

/** Of a provider that has been used here. What is left out was never reported, which is not zero. */
export interface ProviderUsage {
  provider: string;
  label: string;
  windows?: PlanWindow[];
  reportedAt?: string;
  /** The sum over this relay's conversations, for each currency. */
  costs: { currency: string; amount: number }[];
  /** A usage limit holds a conversation until then. */
  pausedUntil?: string;
}
