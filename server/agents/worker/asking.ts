// An agent's questions and permission requests: settled by the mode, or put to the owner.
import type { Question, QuestionAnswer } from "../../../shared/agents/agent.ts";
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { AgentAction, DriverHost, Verdict } from "../providers/driver.ts";
import { isPulledIntoSettings, isSettingsName } from "../providers/folder-trust.ts";
import { approvalOf } from "./approval.ts";
import type { MidTurnMessages } from "./mid-turn-messages.ts";
import { rule } from "./mode-policy.ts";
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

export interface Present {
  turn?: Turn;
  /** Outlasts the turn, for an agent that a background task wakes. */
  mode: Mode;
}

interface Needs {
  spec: WorkerSpec;
  present: Present;
  transcript: Transcript;
  requests: Requests;
  interjections: MidTurnMessages;
  /** Gains the id of each call that is denied. */
  deniedTools: Set<string>;
}

export function createAsking(needs: Needs): Omit<DriverHost, "emit" | "roomForOutput"> {
  const { spec, present, transcript, requests, interjections, deniedTools } = needs;
  const { cwd } = spec;

  async function ask(questions: Question[], signal: AbortSignal): Promise<QuestionAnswer[] | undefined> {
    if (isEnding(present.turn)) return undefined;
    transcript.breakText();
    const outcome = await requests.open({ kind: "question", questions }, signal);
    interjections.nudge();
    return outcome.kind === "answers" ? outcome.answers : undefined;
  }

  async function judge(action: AgentAction, signal: AbortSignal): Promise<Verdict & { words?: string }> {
    const { kind, command, lasting, remoteFolder } = action;
    const folder = remoteFolder ?? realPaths(cwd, [cwd])[0] ?? cwd;
    const paths = remoteFolder ? action.paths : realPaths(cwd, action.paths);
    const [attachments] = spec.attachments ? realPaths(cwd, [spec.attachments]) : [];
    const changesSettings =
      kind === "edit" &&
      !remoteFolder &&
      (action.paths.some(isSettingsName) || paths.some((path) => isPulledIntoSettings(folder, path)));
    const ruling = rule({
      mode: present.mode,
      kind,
      command,
      lasting,
      folder,
      paths,
      attachments,
      changesSettings,
    });
    if (ruling === "pass") return { kind: "allowed" };
    if (ruling === "refuse") return { kind: "denied", message: PLAN_REFUSAL };

    const outcome = await requests.open(approvalOf(action, paths), signal);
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
    interjections.mention(allowanceMessage(action, note), note);
  }

  async function explainDenial(message: string, words?: string): Promise<void> {
    const { turn } = present;
    if (turn?.driver?.explainsDenialBy === "verdict") return;
    if (message === PLAN_REFUSAL && (!turn || ++turn.refusals > REFUSALS_EXPLAINED)) return;
    interjections.explain(message, words);
    if (!turn?.driver?.forgetsCancelledPrompt) return;
    await turn.driver
      .cancel()
      .catch((error: unknown) => console.error("Could not cancel the prompt:", error));
  }

  function passOn(answers: QuestionAnswer[]): void {
    const given = answers.map(({ answer }) => answer).filter((answer) => answer !== TIMEOUT_LINE);
    interjections.explain(answersMessage(answers), given.join("\n"));
  }

  return {
    ask,
    passOn,
    askAside(questions) {
      const told = ask(questions, new AbortController().signal).then((answers) => {
        if (answers) passOn(answers);
      });
      present.turn?.asides.push(told);
    },
    async permit(action, signal) {
      if (isEnding(present.turn)) return { kind: "cancelled" };
      transcript.breakText();
      const verdict = await judge(action, signal);
      if (verdict.kind === "denied") {
        deniedTools.add(action.id);
        if (verdict.message) await explainDenial(verdict.message, verdict.words);
      }
      interjections.nudge();
      return verdict;
    },
  };
}
