// The relay's side of every approval: stored grants settle what they cover, and the owner's answer stores new ones.
import { AWAITED_STEP, OWNER_NOTE_STEP, type ToolContext } from "../../../shared/agents/tool.ts";
import { type Approval, askIfAny, type Verdict } from "../../../shared/approvals/approval.ts";
import { chosenEffect, TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Cards } from "../cards/cards.ts";
import type { Outcome } from "../cards/requests.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { TrustedProjects } from "../projects/trusted-projects.ts";
import { createGrants, grantRoutes } from "./grants.ts";

export interface Denial {
  allowed: false;
  reason?: string;
  /** For the model: whether the owner refused, with their words, or nobody answered. */
  message: string;
}

export type Consent = { allowed: true } | Denial;

interface ApprovalsOptions {
  store: Store;
  events: EventLog;
  cards: Cards;
  conversations: Pick<Conversations, "raiseCard">;
  trustedProjects: Pick<TrustedProjects, "add">;
}

export type Approvals = ReturnType<typeof createApprovals>;

const EXPIRED = "Nobody answered the approval in time.";

export function createApprovals({ store, events, cards, conversations, trustedProjects }: ApprovalsOptions) {
  const grants = createGrants(store, events);

  /** Drops each reason that a stored grant covers. With none left, the call is allowed. */
  function applyGrants(conversationId: string, verdict: Verdict): Verdict {
    if (verdict.decision !== "ask") return verdict;
    return askIfAny(
      verdict.reasons.filter(({ grant }) => !grant || !grants.covers(conversationId, grant.key)),
    );
  }

  // A worker cannot read the database, so its verdicts meet the grants here, when they arrive as approvals.
  cards.on.raising(({ conversationId, body }) => {
    if (body.kind !== "approval" || !body.grant || body.firstTimeGrants) return undefined;
    return grants.covers(conversationId, body.grant.key) ? { kind: "allowed" } : undefined;
  });

  cards.on.answering(({ conversationId, body }, card, answer) => {
    const effect = chosenEffect(card, answer);
    if (body.kind !== "approval" || (effect !== "allow" && effect !== "allow_conversation")) return;
    for (const grant of body.firstTimeGrants ?? []) grants.add(conversationId, grant);
    if (body.grant && effect === "allow_conversation") grants.add(conversationId, body.grant);
    if (body.trusts) trustedProjects.add(body.trusts);
  });

  return {
    routes: grantRoutes(grants),
    applyGrants,
    /**
     * Shows an approval on behalf of a tool call, and waits. Entering the call again with the same `step` finds
     * the same card. Throws if the caller hangs up.
     */
    async ask(call: ToolContext, step: string, approval: Approval): Promise<Consent> {
      const { callId, conversationId, signal, steps } = call;
      const id = deriveId(callId, "approval", step);
      if (!cards.request(id)) {
        steps.set(AWAITED_STEP, id);
        conversations.raiseCard({ id, conversationId, route: "call", body: approval });
      }
      const outcome = await cards.outcome(id, signal);
      if (!outcome) throw signal.reason;
      cards.delivered(id);
      if (outcome.kind !== "allowed") return denialOf(outcome);
      // A guarded command may be approved twice: to run, and then for what it changed.
      if (outcome.note)
        steps.set(OWNER_NOTE_STEP, { ...steps.get<object>(OWNER_NOTE_STEP), [id]: outcome.note });
      return { allowed: true };
    },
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
