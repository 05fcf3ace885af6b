// Everything that Beckon itself says to a model.
import type { QuestionAnswer } from "../../shared/agent.ts";
import type { Message } from "../../shared/message.ts";
import type { Mode } from "../../shared/modes.ts";
import { type Action, DENIAL_OPENING } from "../providers/driver.ts";

const GUIDANCE: Partial<Record<Mode, string>> = {
  ask: "[Ask mode: if anything is unclear, ask the owner before you act.]",
  plan: "[Plan mode: change nothing. Look into the task, then present a plan for the owner to review.]",
};

export const MEDIA_NOTE =
  "[To show the owner a picture, video or audio file, embed it in your reply by its absolute path: ![what it is](/path/to/file.png)]";

export const PLAN_REFUSAL =
  "That was refused, because nothing may change in plan mode. Do not try another way: finish and present your plan.";

/** The parts of a prompt that is not one of the agent's commands. */
export function promptParts(prompt: Message, mode: Mode): string[] {
  const text = withAttachments(prompt);
  // An agent takes any leading slash for a command, and drops the message if it knows none by that name.
  const message = text.trimStart().startsWith("/") ? `Message: ${text}` : text;
  const guidance = GUIDANCE[mode];
  return guidance ? [message, guidance] : [message];
}

/** Unmarked, a steer makes a model drop what it was doing. */
export function steerMessage(message: Message): string {
  const opening = message.automated
    ? "[An additional message, which the owner did not write. Keep to your current task as well.]"
    : "[An additional message from the owner. Keep to your current task as well, unless this changes it.]";
  return `${opening}\n${withAttachments(message)}`;
}

export function withAttachments({ text, files = [] }: Message): string {
  const lines = files.map(({ path, mimeType }) => `[Attached file (${mimeType}): ${path}]`);
  return [text, ...lines].filter(Boolean).join("\n");
}

export function denialMessage({ command, title }: Action, reason: string): string {
  return `${DENIAL_OPENING} your request (${(command ?? title).slice(0, 200)}) and said:\n${reason}`;
}

export function answersMessage(answers: QuestionAnswer[]): string {
  const lines = answers.map(({ question, answer }) => `${question}\n${answer}`);
  return `The owner has answered what you asked:\n${lines.join("\n\n")}`;
}
