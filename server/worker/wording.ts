// Everything that Beckon itself says to a model.
import type { QuestionAnswer } from "../../shared/agent.ts";
import type { Mode } from "../../shared/modes.ts";
import { type Action, DENIAL_OPENING } from "../providers/driver.ts";

const GUIDANCE: Partial<Record<Mode, string>> = {
  ask: "[Ask mode: if anything is unclear, ask the owner before you act.]",
  plan: "[Plan mode: change nothing. Look into the task, then present a plan for the owner to review.]",
};

export const PLAN_REFUSAL =
  "That was refused, because nothing may change in plan mode. Do not try another way: finish and present your plan.";

export function commandNameOf(text: string): string | undefined {
  return /^\s*\/(\S*)/.exec(text)?.[1];
}

/** The parts of a prompt that is not one of the agent's commands. */
export function promptParts(text: string, mode: Mode): string[] {
  // An agent takes any leading slash for a command, and drops the message if it knows none by that name.
  const message = commandNameOf(text) === undefined ? text : `Message: ${text}`;
  const guidance = GUIDANCE[mode];
  return guidance ? [message, guidance] : [message];
}

/** Unmarked, a steer makes a model drop what it was doing. */
export function steerMessage(text: string): string {
  return `[An additional message from the owner. Keep to your current task as well, unless this changes it.]\n${text}`;
}

export function denialMessage({ command, title }: Action, reason: string): string {
  return `${DENIAL_OPENING} your request (${(command ?? title).slice(0, 200)}) and said:\n${reason}`;
}

export function answersMessage(answers: QuestionAnswer[]): string {
  const lines = answers.map(({ question, answer }) => `${question}\n${answer}`);
  return `The owner has answered what you asked:\n${lines.join("\n\n")}`;
}
