// The relay's side of every approval: rules, the mode and grants settle what they cover, and the owner's answer
// stores new rules and grants.

import { AWAITED_STEP, OWNER_NOTE_STEP, type ToolContext } from "../../../shared/agents/tool.ts";
import { type Approval, askIfAny, type Verdict } from "../../../shared/approvals/approval.ts";
import { findDenial } from "../../../shared/approvals/matching.ts";
import type { Subject } from "../../../shared/approvals/subject.ts";
import { allows, chosenEffect, TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { type CommandSender, deriveId } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Cards } from "../cards/cards.ts";
import type { Outcome } from "../cards/requests.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { Projects } from "../projects/projects.ts";
import type { TrustedProjects } from "../projects/trusted-projects.ts";
import { createGrants, grantRoutes } from "./grants.ts";
import { denialOn, offersOn, type Ruling, rulingOn, type Standing } from "./standing.ts";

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
  conversations: Pick<Conversations, "raiseCard" | "get" | "read" | "on" | "sendPolicy">;
  projects: Projects;
  trustedProjects: Pick<TrustedProjects, "add">;
}

export type Approvals = ReturnType<typeof createApprovals>;

const EXPIRED = "Nobody answered the approval in time.";

export function createApprovals({
  store,
  events,
  cards,
  conversations,
  projects,
  trustedProjects,
}: ApprovalsOptions) {
  const grants = createGrants(store, events);

  /** Drops each reason that a stored grant covers. With none left, the call is allowed. */
  function applyGrants(conversationId: string, verdict: Verdict): Verdict {
    if (verdict.decision !== "ask") return verdict;
    return askIfAny(
      verdict.reasons.filter(({ grant }) => !grant || !grants.covers(conversationId, grant.key)),
    );
  }

  function standingOf(conversationId: string): Standing {
    const { cwd, mode, turn, lent } = conversations.get(conversationId);
    // An agent in a terminal has no mode of Beckon's, so nothing passes by one.
    return { mode: lent ? "ask" : (turn?.mode ?? mode), ...projects.withRules(cwd) };
  }

  /** Counts the rules as used. */
  function carryOut({ decision, rules }: Ruling): Outcome {
    for (const rule of rules) projects.rules.countUse(rule);
    const patterns = rules.length > 0 ? rules.map(({ pattern }) => pattern) : undefined;
    if (decision === "allow") return { kind: "allowed", byRules: patterns };
    return patterns ? { kind: "denied", byRule: patterns[0] } : { kind: "denied", byMode: true };
  }

  function reconsider(conversationId: string, by: CommandSender): void {
    for (const request of cards.unfinished(conversationId)) {
      if (request.state !== "open" || request.body.kind !== "approval") continue;
      const standing = standingOf(conversationId);
      const ruling = rulingOn(request.body, standing);
      if (ruling) cards.settleAs(request, carryOut(ruling), describe(ruling, standing.mode), by);
      else cards.refresh(request, standing.mode);
    }
  }

  // A worker cannot read the database, so its verdicts meet the rules and grants here, when they arrive as approvals.
  cards.on.raising(({ conversationId, body }) => {
    if (body.kind !== "approval") return undefined;
    const standing = standingOf(conversationId);
    const ruling = rulingOn(body, standing);
    if (ruling) return carryOut(ruling);
    if (denialOn(body, standing)) return undefined;
    const isGranted = body.grant && !body.firstTimeGrants && grants.covers(conversationId, body.grant.key);
    return isGranted ? { kind: "allowed" } : undefined;
  });

  cards.on.showing(({ conversationId, body }, card) => {
    if (body.kind !== "approval") return;
    const standing = standingOf(conversationId);
    const { note, marks, choices } = offersOn(body, standing);
    if (denialOn(body, standing))
      card.choices = card.choices.filter(({ effect }) => effect !== "allow_conversation");
    card.note = [card.note, note].filter(Boolean).join("\n") || undefined;
    card.marks = marks;
    // Deny stays last.
    card.choices = card.choices.toSpliced(-1, 0, ...choices);
  });

  cards.on.answering(({ conversationId, body }, card, answer, by) => {
    const effect = chosenEffect(card, answer);
    if (body.kind !== "approval" || !allows(effect)) return;
    for (const grant of body.firstTimeGrants ?? []) grants.add(conversationId, grant);
    if (body.grant && effect === "allow_conversation") grants.add(conversationId, body.grant);
    if (body.trusts) trustedProjects.add(body.trusts);
    const { cwd } = conversations.get(conversationId);
    if (effect === "allow_sandbox") projects.setCommands(cwd, "sandbox", by);
    for (const pattern of answer.rule?.split("\n") ?? [])
      projects.rules.add(
        { id: crypto.randomUUID(), project: projects.of(cwd).path, pattern, effect: "allow" },
        by,
      );
  });

  conversations.on.modeChanged(reconsider);
  projects.onChange((by) => {
    for (const { id, openCards } of conversations.read.active()) {
      conversations.sendPolicy(id);
      // The card whose answer is adding a rule is still open at this point.
      if (openCards > 0) store.beforeCommit(`approvals-${id}`, () => reconsider(id, by));
    }
  });

  return {
    routes: grantRoutes(grants),
    applyGrants,
    revokeGrantsWhere: grants.revokeWhere,
    /** Puts a deny rule's refusal in the place of a declared tool's verdict. */
    applyDenyRules(conversationId: string, subject: Subject, verdict: Verdict): Verdict {
      const denial = findDenial(standingOf(conversationId).denyRules, subject);
      if (!denial?.isCertain) return verdict;
      projects.rules.countUse(denial.rule);
      return { decision: "deny", message: ruleRefusal(denial.rule.pattern) };
    },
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

function describe({ decision, rules }: Ruling, mode: Mode): string {
  const patterns = rules.map(({ pattern }) => pattern).join(" and ");
  const cause = patterns ? `by the ${rules.length > 1 ? "rules" : "rule"} ${patterns}` : `in ${mode} mode`;
  return `${decision === "allow" ? "Allowed" : "Denied"} ${cause}`;
}

function ruleRefusal(pattern: string): string {
  return `The owner has a standing rule for this project, which denies: ${pattern}\nDo not try another way.`;
}

function denialOf(outcome: Outcome): Denial {
  if (outcome.kind === "denied" && outcome.byRule) {
    return { allowed: false, reason: `The rule ${outcome.byRule}`, message: ruleRefusal(outcome.byRule) };
  }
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
