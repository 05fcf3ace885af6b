// Takes one action through the policy: rule on it, show a card if needed, check that it has not changed, and
// run it. Each step is stored, because the relay may restart between any two.

import type { ToolContext } from "../../../shared/agents/tool.ts";
import { type Approval, approvalFor, type Verdict } from "../../../shared/approvals/approval.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Approvals, Denial } from "../../core/approvals/approvals.ts";
import type { ActionResult, ToolAction } from "./action.ts";
import { fingerprintOf, requestFor, subjectOf } from "./approval.ts";
import type { Note } from "./call-log.ts";

/** A freshly prepared action, with the policy's verdict on it. */
export interface EvaluatedAction {
  tool: { name: string; hash: string };
  action: ToolAction;
  verdict: Verdict;
}

export interface ApprovalFlow {
  /**
   * Every call has the `call` stage. A command that changed source files has a second, which approves its
   * changes.
   */
  stage: "call" | "changes";
  context: ToolContext;
  note: Note;
  approvals: Approvals;
  /** Prepares the action again and passes it to `use`. No other call runs in the project until `use` is done. */
  withEvaluated<T>(use: (evaluated: EvaluatedAction) => Promise<T>): Promise<T>;
}

interface ShownCard {
  card: Approval;
  fingerprint: string;
}

const UNKNOWN =
  "The relay restarted while this ran, so its outcome is unknown. It was not run again. Look before you repeat it.";

export async function runWithApproval(flow: ApprovalFlow): Promise<ActionResult> {
  const { stage, context, note } = flow;
  const { steps } = context;
  const earlier = steps.get<ActionResult>(`${stage} result`);
  if (earlier) return earlier;
  if (steps.get(`${stage} started`)) return { text: UNKNOWN, isError: true, wasNotRun: true };

  const shown =
    steps.get<ShownCard>(`${stage} card`) ??
    (await flow.withEvaluated((evaluated) => begin(flow, evaluated)));
  if (!("card" in shown)) return shown;

  note({ decision: "asking" });
  const consent = await flow.approvals.ask(context, stage, shown.card);
  if (!consent.allowed) {
    note({ decision: "denied", reason: consent.reason });
    return denial(consent);
  }
  note({ decision: "allowed" });
  return flow.withEvaluated((evaluated) => {
    if (evaluated.verdict.decision === "deny") throw new Refusal("forbidden", evaluated.verdict.message);
    if (fingerprintOf(evaluated.action, evaluated.tool) === shown.fingerprint)
      return run(flow, evaluated.action);
    const change = "What the owner approved has changed since the card was shown, so nothing was done.";
    throw new Refusal("conflict", `${change} Look again, then call again.`);
  });
}

export function denial({ message }: Denial): ActionResult {
  return {
    text: `Nothing was done. Do not try another way. ${message}`,
    isError: true,
    wasNotRun: true,
  };
}

async function begin(flow: ApprovalFlow, evaluated: EvaluatedAction): Promise<ActionResult | ShownCard> {
  const { stage, context, note, approvals } = flow;
  const { tool, action } = evaluated;
  if (stage === "call")
    note({ summary: action.summary, enforcement: action.enforcement, decision: "passed" });
  const granted = approvals.applyGrants(context.conversationId, evaluated.verdict);
  const verdict = approvals.applyDenyRules(context.conversationId, subjectOf(action), granted);
  if (verdict.decision === "deny") throw new Refusal("forbidden", verdict.message);
  if (verdict.decision === "allow") {
    if (evaluated.verdict.decision === "ask") note({ decision: "granted" });
    return run(flow, action);
  }
  const card = approvalFor(requestFor(action, tool), verdict.reasons);
  const shown = { card, fingerprint: fingerprintOf(action, tool) };
  context.steps.set(`${stage} card`, shown);
  return shown;
}

async function run({ stage, context, note }: ApprovalFlow, action: ToolAction): Promise<ActionResult> {
  if (action.repeatable) return action.run();
  context.steps.set(`${stage} started`, true);
  note({ outcome: "running" });
  const result = await action.run();
  // The relay stores the result of a finished call. This call goes on to a second stage, so store the result
  // here.
  if (result.changes?.length) {
    context.steps.set(`${stage} result`, result);
    note({ outcome: "done" });
  }
  return result;
}
