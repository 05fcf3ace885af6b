import type { Approval } from "../../shared/agent.ts";
import { AWAITED_STEP, type ToolContext } from "../../shared/tool.ts";
import { deriveId } from "../store/commands.ts";
import type { Cards } from "./cards.ts";

export type Consent = { allowed: true } | { allowed: false; reason?: string };

/**
 * Shows an approval on behalf of a tool call, and waits. Entering the call again with the same `step` finds
 * the same card. Throws if the caller hangs up.
 */
export type ApproveCall = (
  call: ToolContext,
  step: string,
  approval: Omit<Approval, "kind">,
) => Promise<Consent>;

export function createApproveCall(
  cards: Cards,
  receiveCard: (conversationId: string) => { turnId?: string },
): ApproveCall {
  return async ({ callId, conversationId, signal, steps }, step, approval) => {
    const id = deriveId(callId, "approval", step);
    if (!cards.request(id)) {
      const body = { kind: "approval", ...approval } as const;
      steps.set(AWAITED_STEP, id);
      cards.raise({ id, conversationId, ...receiveCard(conversationId), route: "call", body });
    }
    const outcome = await cards.outcome(id, signal);
    if (!outcome) throw signal.reason;
    cards.delivered(id);
    if (outcome.kind === "allowed") return { allowed: true };
    return { allowed: false, reason: "reason" in outcome ? outcome.reason : undefined };
  };
}
