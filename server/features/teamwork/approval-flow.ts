import type { ToolContext } from "../../../shared/agents/tool.ts";
import {
  approvalFor,
  askIfAny,
  type Reason,
  settledIn,
  type Verdict,
} from "../../../shared/approvals/approval.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Consent, Denial } from "../../core/approvals/approvals.ts";
import { type ApprovalFacts, decide, requestFor } from "./approval-policy.ts";
import type { TeamworkDeps } from "./deps.ts";
import { Failure } from "./failure.ts";

/** Stored while a call waits for a card. `callId` is another call's if that call asked the same thing first. */
interface PendingApproval {
  callId: string;
  reasons: Reason[];
  resetsLoop: boolean;
}

/**
 * Resolves once the call needs no card or has been allowed, and runs `admit` in the same transaction.
 * `currentFacts` is called again after a shared card, so that parallel calls cannot slip past the loop guard.
 */
export type ObtainApproval = (
  context: ToolContext,
  currentFacts: () => ApprovalFacts,
  admit: () => void,
) => Promise<void>;

const ASKING_STEP = "asking";

export function createApprovalFlow({ store, gateState, approvals }: TeamworkDeps): ObtainApproval {
  /** Parallel calls that need the same first-time approval share one card. This maps it to the call that raised it. */
  const cardOwners = new Map<string, string>();

  async function ask(
    context: ToolContext,
    facts: ApprovalFacts,
    { callId, reasons }: PendingApproval,
  ): Promise<Consent> {
    const verdictIn = (mode: Mode): Verdict =>
      approvals.applyGrants(context.conversationId, decide({ ...facts, sender: { ...facts.sender, mode } }));
    try {
      return await approvals.ask({ ...context, callId }, "relay_tool", {
        ...approvalFor(requestFor(facts), reasons),
        settledIn: settledIn(verdictIn),
      });
    } catch (error) {
      throw error instanceof Refusal && error.code === "conflict"
        ? new Failure("NO_ACTIVE_TURN", error.message)
        : error;
    }
  }

  const obtain: ObtainApproval = async (context, currentFacts, admit) => {
    const { conversationId, steps } = context;
    const facts = currentFacts();
    const earlier = steps.get<PendingApproval>(ASKING_STEP);
    const verdict = earlier
      ? askIfAny(earlier.reasons)
      : approvals.applyGrants(conversationId, decide(facts));
    if (verdict.decision === "allow") return store.commit(admit);
    if (verdict.decision === "deny") throw new Failure("FORBIDDEN", verdict.message);

    const { reasons } = verdict;
    const mayShare = reasons.every((reason) => reason.isFirstTime);
    const cardKey = JSON.stringify([
      conversationId,
      mayShare ? reasons.map(({ grant }) => grant?.key) : context.callId,
    ]);
    const callId = cardOwners.get(cardKey) ?? context.callId;
    const pending = earlier ?? { callId, reasons, resetsLoop: facts.overLoopGuard !== undefined };
    const isOwnCard = pending.callId === context.callId;
    steps.set(ASKING_STEP, pending);
    if (isOwnCard) cardOwners.set(cardKey, context.callId);
    const consent = await ask(context, facts, pending).finally(() => isOwnCard && cardOwners.delete(cardKey));
    if (!consent.allowed) throw denial(facts.action, consent);

    store.commit(() => {
      if (pending.resetsLoop) gateState.resetLoop(conversationId);
      if (isOwnCard) admit();
      else steps.set(ASKING_STEP, undefined);
    });
    if (!isOwnCard) await obtain(context, currentFacts, admit);
  };
  return obtain;
}

function denial(action: string, { message }: Denial): Failure {
  const code = action === "update_session" ? "PERMISSION" : "APPROVAL_DENIED";
  return new Failure(code, `Do not try again unless the owner asks you to. ${message}`);
}
