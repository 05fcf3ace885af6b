// Gathers the facts about one of the agent's actions, and finds what the mode and the project's rules make of them.
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { type Approval, approvalFor, settledIn, type Verdict } from "../../../shared/approvals/approval.ts";
import { findAllowance, findDenial } from "../../../shared/approvals/matching.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { AgentAction } from "../providers/driver.ts";
import { isPulledIntoSettings, isSettingsName } from "../providers/folder-trust.ts";
import { reasonFor, requestFor } from "./approval.ts";
import { decide, mustAsk } from "./mode-policy.ts";
import { realPaths } from "./real-paths.ts";
import type { Restrainer } from "./restraints.ts";
import { subjectOf } from "./subject.ts";
import type { TurnState } from "./turn.ts";

export function createJudge(spec: WorkerSpec, state: TurnState, restrainer: Restrainer) {
  /** The mode's verdict, or an approval for the relay to settle: by a rule or a grant, or else with a card. */
  function judge(action: AgentAction): Verdict | Approval {
    const { cwd } = state;
    const { kind, lasting, remoteFolder } = action;
    const folder = remoteFolder ?? realPaths(cwd, [cwd])[0] ?? cwd;
    const paths = remoteFolder ? action.paths : realPaths(cwd, action.paths);
    const [attachments] = spec.attachments ? realPaths(cwd, [spec.attachments]) : [];
    const changesSettings =
      kind === "edit" &&
      !remoteFolder &&
      (action.paths.some(isSettingsName) || paths.some((path) => isPulledIntoSettings(folder, path)));
    const subject = subjectOf(action, folder);
    const command = action.command === undefined ? undefined : subject;
    const isSandboxed = action.isSandboxed && state.policy.commands === "sandbox";
    const facts = { isSandboxed, kind, command, lasting, folder, paths, attachments, changesSettings };
    const reason = reasonFor(action, paths);
    const verdictIn = (mode: Mode): Verdict => decide({ ...facts, mode }, reason);
    const verdict = verdictIn(state.mode);
    // The relay counts each use of a rule, so it is the one to apply a deny rule too.
    const mayBeDenied = kind !== "own" && findDenial(state.policy.denyRules, subject);
    if (verdict.decision !== "ask" && !mayBeDenied) return verdict;
    const approval = approvalFor(requestFor(action, paths, subject), [reason]);
    const offersSandbox = command && !action.leaves && restrainer.offersSandbox(state.policy);
    return { ...approval, settledIn: settledIn(verdictIn), offersSandbox };
  }

  function needsAsking(action: AgentAction): boolean {
    if (mustAsk(state.mode)) return true;
    const { denyRules, allowRules } = state.policy;
    // This runs before each of Claude's calls, and most projects give it nothing to read the command for.
    if (denyRules.length === 0 && !allowRules) return false;
    const subject = subjectOf(action, state.cwd);
    return Boolean(findDenial(denyRules, subject) ?? (allowRules && findAllowance(allowRules, subject)));
  }

  return { judge, needsAsking };
}
