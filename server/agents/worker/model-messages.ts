// Builds the text and images that Beckon sends to a model.
import type { QuestionAnswer } from "../../../shared/agents/agent.ts";
import { TIMEOUT_LINE } from "../../../shared/cards/cards.ts";
import type { Message } from "../../../shared/conversations/message.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { startOf } from "../../../shared/text/clip.ts";
import { type AgentAction, DENIAL_OPENING, type Driver, type Image } from "../providers/driver.ts";
import { pictureForModel } from "../providers/pictures.ts";

const GUIDANCE: Partial<Record<Mode, string>> = {
  ask: "[Ask mode: if anything is unclear, ask the owner before you act.]",
  plan: "[Plan mode: change nothing. Look into the task, then present a plan for the owner to review.]",
};

export const MEDIA_NOTE =
  "[To show the owner a picture, video or audio file, embed it in your reply by its absolute path: ![what it is](/path/to/file.png)]";

/** Left to itself, Claude writes every commit message as `$(cat <<EOF …)`, which no rule covers. */
export const RULES_NOTE =
  "[The owner's rules can spare them approving a command only if it has no substitution, variable or here-document. So give a commit message as -m 'text', which may have several lines.]";

export const PLAN_REFUSAL =
  "That was refused, because nothing may change in plan mode. Do not try another way: finish and present your plan.";

/** The parts of a prompt that is not one of the agent's commands. */
export function promptParts(prompt: Message & { note?: string }, mode: Mode): string[] {
  const text = withAttachments(prompt);
  // An agent takes any leading slash for a command, and drops the message if it knows none by that name.
  const message = text.trimStart().startsWith("/") ? `Message: ${text}` : text;
  return [message, prompt.note, GUIDANCE[mode]].filter((part) => part !== undefined);
}

/** Marks a steer as an addition. Without that, a model drops the task that it was working on. */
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

export function denialMessage(action: AgentAction, reason: string): string {
  return `${DENIAL_OPENING} your request (${nameOf(action)}) and said:\n${reason}`;
}

export function ruleDenialMessage(action: AgentAction, pattern: string): string {
  const rule = `by a standing rule for this project, which denies: ${pattern}`;
  return `${DENIAL_OPENING} your request (${nameOf(action)}) ${rule}\nDo not try another way. Go on without it, and say so in your reply.`;
}

export function newFolderMessage(before: string, now: string): string {
  return `[You now work in the folder ${now}, and no longer in ${before}. Use the new folder in place of the old in every path.]`;
}

export const LEFT_PLAN_MODE = "[The owner has ended plan mode. You may now make changes.]";

/** `forgotten` is for an agent that loses its turn when it is interrupted: the prompt, and the titles of its calls. */
export function restartMessage(forgotten?: { task: string[]; calls: string[] }): string[] {
  const cause =
    "[Your folder, or how your actions are approved, has changed, so you were interrupted and started again.";
  const news = `${cause} Background commands have ended, and a call that had just begun was cut off. Go on from where you were.]`;
  if (!forgotten) return [news];
  return [
    news,
    "[This was your task:]",
    ...forgotten.task,
    `[You had made these calls for it:\n${forgotten.calls.join("\n")}]`,
  ];
}

export function allowanceMessage(action: AgentAction, note: string): string {
  return `The owner allowed your request (${nameOf(action)}), so do not make it again, and said:\n${note}`;
}

export function trustMessage(note: string): string {
  return `The owner trusted this project's own programs and allow rules, and said:\n${note}`;
}

export function expiryMessage(action: AgentAction): string {
  return `Nobody answered your request (${nameOf(action)}) in time, so it was not carried out.\n${TIMEOUT_LINE}`;
}

function nameOf({ command, title }: AgentAction): string {
  return startOf(command ?? title, 200);
}

export function answersMessage(answers: QuestionAnswer[]): string {
  const lines = answers.map(({ question, answer }) => `${question}\n${answer}`);
  const isUnanswered = answers.every(({ answer }) => answer === TIMEOUT_LINE);
  const opening = isUnanswered ? "Nobody answered what you asked:" : "The owner has answered what you asked:";
  return `${opening}\n${lines.join("\n\n")}`;
}

/**
 * The attachments that a model can look at. The message names every attachment's path as well.
 * `warn` tells the owner of each picture that is left out.
 */
export async function imagesOf(
  { files = [] }: Message,
  driver: Driver,
  warn: (text: string) => void,
): Promise<Image[]> {
  const images: Image[] = [];
  for (const { path, name, mimeType } of files) {
    if (!mimeType.startsWith("image/")) continue;
    const image = driver.takesNoImages ? undefined : await pictureForModel(path);
    const cause = driver.takesNoImages ? "This agent takes no pictures" : "It could not be read as a picture";
    if (image) images.push(image);
    else warn(`The model does not see ${name}. ${cause}, so it goes as a file only.`);
  }
  return images;
}
