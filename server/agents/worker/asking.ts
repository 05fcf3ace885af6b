// An agent's questions and permission requests: settled by the mode, or put to the owner.

import type { Question, QuestionAnswer } from "../../../shared/agents/agent.ts";
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { approvalFor } from "../../../shared/approvals/approval.ts";
import { TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { AgentAction, DriverHost, Permission } from "../providers/driver.ts";
import { isPulledIntoSettings, isSettingsName } from "../providers/folder-trust.ts";
import { reasonFor, requestFor } from "./approval.ts";
import type { MidTurnMessages } from "./mid-turn-messages.ts";
import { decide } from "./mode-policy.ts";
import {
  allowanceMessage,
  answersMessage,
  denialMessage,
  expiryMessage,
  PLAN_REFUSAL,
} from "./model-messages.ts";
import { realPaths } from "./real-paths.ts";
import type { Requests } from "./requests.ts";
import type { Transcript } from "./transcript.ts";
import { isEnding, type Turn } from "./turn.ts";

/** Explaining a refusal prompts the model again, which must not go on for ever. */
const REFUSALS_EXPLAINED = 5;

export interface TurnState {
  turn?: Turn;
  /** It stays after the turn, because a background task can wake the agent between turns. */
  mode: Mode;
}

interface AskingOptions {
  spec: WorkerSpec;
  state: TurnState;
  transcript: Transcript;
  requests: Requests;
  midTurn: MidTurnMessages;
  /** The id of each denied call is added to it. */
  deniedTools: Set<string>;
}

export function createAsking(options: AskingOptions): Omit<DriverHost, "emit" | "roomForOutput"> {
  const { spec, state, transcript, requests, midTurn, deniedTools } = options;
  const { cwd } = spec;

  async function ask(questions: Question[], signal: AbortSignal): Promise<QuestionAnswer[] | undefined> {
    if (isEnding(state.turn)) return undefined;
    transcript.breakText();
    const outcome = await requests.open({ kind: "question", questions }, signal);
    midTurn.nudge();
    return outcome.kind === "answers" ? outcome.answers : undefined;
  }

  async function judge(action: AgentAction, signal: AbortSignal): Promise<Permission & { words?: string }> {
    const { kind, command, lasting, remoteFolder } = action;
    const folder = remoteFolder ?? realPaths(cwd, [cwd])[0] ?? cwd;
    const paths = remoteFolder ? action.paths : realPaths(cwd, action.paths);
    const [attachments] = spec.attachments ? realPaths(cwd, [spec.attachments]) : [];
    const changesSettings =
      kind === "edit" &&
      !remoteFolder &&
      (action.paths.some(isSettingsName) || paths.some((path) => isPulledIntoSettings(folder, path)));
    const facts = { mode: state.mode, kind, command, lasting, folder, paths, attachments, changesSettings };
    const verdict = decide(facts, reasonFor(action, paths));
    if (verdict.decision === "allow") return { kind: "allowed" };
    if (verdict.decision === "deny") return { kind: "denied", message: verdict.message };

    const outcome = await requests.open(approvalFor(requestFor(action, paths), verdict.reasons), signal);
    if (outcome.kind === "allowed") {
      if (outcome.note) passOnNote(action, outcome.note);
      return { kind: "allowed" };
    }
    if (outcome.kind !== "denied") return { kind: "cancelled" };
    if (outcome.expired) return { kind: "denied", message: expiryMessage(action) };
    const words = outcome.reason;
    return { kind: "denied", message: words ? denialMessage(action, words) : undefined, words };
  }

  /** The note waits for a gap between tool calls, so the call must count as running, or the note would cut it short. */
  function passOnNote(action: AgentAction, note: string): void {
    const { id, kind, title, command: input, diff } = action;
    if (!transcript.runningTools().includes(id)) {
      const tool = {
        title,
        action: kind === "own" ? "other" : kind,
        status: "running",
        input,
        diff,
      } as const;
      transcript.show({ type: "tool", id, tool });
    }
    midTurn.mention(allowanceMessage(action, note), note);
  }

  async function explainDenial(message: string, words?: string): Promise<void> {
    const { turn } = state;
    if (turn?.driver?.explainsDenialBy === "verdict") return;
    if (message === PLAN_REFUSAL && (!turn || ++turn.refusals > REFUSALS_EXPLAINED)) return;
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
    async permit(action, signal) {
      if (isEnding(state.turn)) return { kind: "cancelled" };
      transcript.breakText();
      const verdict = await judge(action, signal);
      if (verdict.kind === "denied") {
        deniedTools.add(action.id);
        if (verdict.message) await explainDenial(verdict.message, verdict.words);
      }
      midTurn.nudge();
      return verdict;
    },
  };
}
