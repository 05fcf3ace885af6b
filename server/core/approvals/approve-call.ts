import type { Approval } from "../../../shared/agents/agent.ts";
import { AWAITED_STEP, OWNER_NOTE_STEP, type ToolContext } from "../../../shared/agents/tool.ts";
import { TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { Cards } from "../cards/cards.ts";
import type { Outcome } from "../cards/requests.ts";

export interface Denial {
  allowed: false;
  reason?: string;
  /** For the model: whether the owner refused, with their words, or nobody answered. */
  message: string;
}

export type Consent = { allowed: true } | Denial;

const EXPIRED = "Nobody answered the approval in time.";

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
    if (outcome.kind !== "allowed") return denialOf(outcome);
    // A guarded command may be approved twice: to run, and then for what it changed.
    if (outcome.note)
      steps.set(OWNER_NOTE_STEP, { ...steps.get<object>(OWNER_NOTE_STEP), [id]: outcome.note });
    return { allowed: true };
  };
}

function denialOf(outcome: Outcome): Denial {
  if (outcome.kind === "denied" && outcome.expired) {
    return { allowed: false, reason: EXPIRED, message: `${EXPIRED} ${TIMEOUT_LINE}` };
  }
  const reason = "reason" in outcome ? outcome.reason : undefined;
  if (outcome.kind === "closed")
    return { allowed: false, reason, message: `The approval was closed. ${reason}` };
  return {
    allowed: false,
    reason,
    message: `The owner did not allow it.${reason ? ` Reason: ${reason}` : ""}`,
  };
}
