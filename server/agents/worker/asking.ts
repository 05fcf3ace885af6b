// An agent's questions and permission requests: settled by the mode, or put to the owner.

import type { Question, QuestionAnswer, ToolCall } from "../../../shared/agents/agent.ts";
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { type Approval, approvalFor, settledIn, type Verdict } from "../../../shared/approvals/approval.ts";
import { findAllowance, findDenial } from "../../../shared/approvals/matching.ts";
import type { ProjectPolicy } from "../../../shared/approvals/projects.ts";
import { TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { AgentAction, DriverHost, Permission } from "../providers/driver.ts";
import { isPulledIntoSettings, isSettingsName } from "../providers/folder-trust.ts";
import { reasonFor, requestFor } from "./approval.ts";
import type { MidTurnMessages } from "./mid-turn-messages.ts";
import { decide, mustAsk } from "./mode-policy.ts";
import {
  allowanceMessage,
  answersMessage,
  denialMessage,
  expiryMessage,
  PLAN_REFUSAL,
  ruleDenialMessage,
} from "./model-messages.ts";
import { realPaths } from "./real-paths.ts";
import type { Requests } from "./requests.ts";
import type { Restrainer } from "./restraints.ts";
import { subjectOf } from "./subject.ts";
import type { Transcript } from "./transcript.ts";
import { isEnding, type Turn } from "./turn.ts";

/** Explaining a refusal prompts the model again, which must not go on for ever. */
const REFUSALS_EXPLAINED = 5;

/** `words` are the owner's own. `byRule` is set if a deny rule gave the answer. */
type Ruling = Permission & { words?: string; byRule?: string };

export interface TurnState {
  turn?: Turn;
  /** It stays after the turn, because a background task can wake the agent between turns. */
  mode: Mode;
  policy: ProjectPolicy;
  isProjectTrusted?: boolean;
}

interface AskingOptions {
  spec: WorkerSpec;
  state: TurnState;
  transcript: Transcript;
  requests: Requests;
  midTurn: MidTurnMessages;
  /** The id of each denied call is added to it. */
  deniedTools: Set<string>;
  restrainer: Restrainer;
  isRestartDue(): boolean;
}

export function createAsking(options: AskingOptions): Omit<DriverHost, "emit" | "roomForOutput"> {
  const { spec, state, transcript, requests, midTurn, deniedTools, restrainer, isRestartDue } = options;
  const { cwd } = spec;

  async function ask(questions: Question[], signal: AbortSignal): Promise<QuestionAnswer[] | undefined> {
    if (isEnding(state.turn)) return undefined;
    transcript.breakText();
    const outcome = await requests.open({ kind: "question", questions }, signal);
    midTurn.nudge();
    return outcome.kind === "answers" ? outcome.answers : undefined;
  }

  /** The mode's verdict, or an approval for the relay to settle: by a rule or a grant, or else with a card. */
  function judge(action: AgentAction): Verdict | Approval {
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

  async function obtain(action: AgentAction, signal: AbortSignal): Promise<Ruling> {
    const judged = judge(action);
    if ("decision" in judged)
      return judged.decision === "deny" ? { kind: "denied", message: judged.message } : { kind: "allowed" };

    const outcome = await requests.open(judged, signal);
    if (outcome.kind === "allowed") {
      const { note, byRules } = outcome;
      if (note || isRestartDue()) countAsRunning(action);
      if (note) midTurn.mention(allowanceMessage(action, note), note);
      if (byRules) transcript.showRuling(action.id, { allowedBy: byRules }, callOf(action, "unknown"));
      return { kind: "allowed" };
    }
    if (outcome.kind !== "denied") return { kind: "cancelled" };
    const { expired, byMode, byRule, reason: words } = outcome;
    if (expired) return { kind: "denied", message: expiryMessage(action) };
    if (byMode) return { kind: "denied", message: PLAN_REFUSAL };
    if (!byRule) return { kind: "denied", message: words ? denialMessage(action, words) : undefined, words };
    transcript.showRuling(action.id, { deniedBy: byRule }, callOf(action, "denied"));
    return { kind: "denied", message: ruleDenialMessage(action, byRule), byRule };
  }

  /** A note or a restart waits for a gap between tool calls. It would cut this call short unless that counts as running. */
  function countAsRunning(action: AgentAction): void {
    if (transcript.runningTools().includes(action.id)) return;
    transcript.show({ type: "tool", id: action.id, tool: callOf(action, "running") });
  }

  async function explainDenial(message: string, { words, byRule }: Ruling): Promise<void> {
    const { turn } = state;
    if (turn && message === PLAN_REFUSAL) turn.isPlanning = true;
    if (turn?.driver?.explainsDenialBy === "verdict") return;
    const mayLoop = message === PLAN_REFUSAL || (byRule && turn?.driver?.explainsDenialBy === "prompt");
    if (mayLoop && (!turn || ++turn.refusals > REFUSALS_EXPLAINED)) return;
    midTurn.explain(message, words);
    if (!turn?.driver?.forgetsCancelledPrompt) return;
    await turn.driver
      .cancel()
      .catch((error: unknown) => console.error("Could not cancel the prompt:", error));
  }

  function passOn(answers: QuestionAnswer[]): void {
    const given = answers.map(({ answer }) => answer).filter((answer) => answer !== TIMEOUT_LINE);
    midTurn.explain(answersMessage(answers), given.join("\n"));
  }

  return {
    ask,
    passOn,
    askAside(questions) {
      const told = ask(questions, new AbortController().signal).then((answers) => {
        if (answers) passOn(answers);
      });
      state.turn?.asides.push(told);
    },
    needsAsking(action) {
      const { denyRules, allowRules } = state.policy;
      const subject = subjectOf(action, cwd);
      return (
        mustAsk(state.mode) ||
        Boolean(findDenial(denyRules, subject) ?? (allowRules && findAllowance(allowRules, subject)))
      );
    },
    async permit(action, signal) {
      if (isEnding(state.turn)) return { kind: "cancelled" };
      transcript.breakText();
      const verdict = await obtain(action, signal);
      if (verdict.kind === "denied") {
        deniedTools.add(action.id);
        if (verdict.message) await explainDenial(verdict.message, verdict);
      }
      midTurn.nudge();
      return verdict;
    },
  };
}

function callOf({ kind, title, command, diff }: AgentAction, status: ToolCall["status"]): ToolCall {
  return { title, action: kind === "own" ? "other" : kind, status, input: command, diff };
}
