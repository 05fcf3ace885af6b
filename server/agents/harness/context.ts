// Keeps a history within the model's context window, by having the model summarize the older part.
import type { LanguageModel, ModelMessage } from "ai";
import { startOf } from "../../../shared/text/clip.ts";
import { ai } from "./ai-sdk.ts";

/** Low for prose and about right for code, so that an estimate errs towards too many tokens. */
const CHARACTERS_PER_TOKEN = 3;
/** Fractions of the available tokens: for the newest exchanges, the summary, and each piece to summarize. */
const KEPT = 0.4;
const SUMMARY = 0.15;
const PIECE = 0.6;
const LONGEST_SUMMARY_TOKENS = 4000;
const PICTURE_TOKENS = 1600;

const SUMMARY_INSTRUCTIONS =
  "You keep the notes of a coding agent whose context is full. Merge the notes so far and the transcript " +
  "into new notes: what the owner asked for, word for word where it matters, their answers and denials, " +
  "files changed, findings, and what is left to do. Reply with the notes only.";

export function estimateTokens(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN);
}

export function tokensOf(messages: ModelMessage[]): number {
  return estimateTokens(withoutPictures(messages)) + countPictures(messages) * PICTURE_TOKENS;
}

function shorten(text: string, tokens: number): string {
  const most = Math.floor(tokens * CHARACTERS_PER_TOKEN);
  return text.length <= most
    ? text
    : `${startOf(text, most)}\n[Cut to fit the context. Ask for less at once.]`;
}

/** `room` is how many tokens the messages may take. The result takes about half of that. */
export async function compact(
  messages: ModelMessage[],
  room: number,
  model: LanguageModel,
  abortSignal: AbortSignal,
): Promise<ModelMessage[]> {
  const split = (keepRecentExchanges: number) =>
    ai.splitMessages({ messages, keepRecentExchanges, keepCurrentTurn: false });
  let kept = 1;
  while (kept < messages.length && tokensOf(split(kept + 1).recent) <= room * KEPT) kept++;
  const { older, recent } = split(kept);

  const transcript = withoutPictures(older)
    .map(({ role, content }) => `${role}: ${JSON.stringify(content)}`)
    .join("\n");
  const pieceLength = Math.floor(room * PIECE * CHARACTERS_PER_TOKEN);
  const maxOutputTokens = Math.min(Math.ceil(room * SUMMARY), LONGEST_SUMMARY_TOKENS);
  let notes = "";
  for (let start = 0; start < transcript.length; start += pieceLength) {
    const prompt = `Notes so far:\n${notes}\n\nTranscript:\n${transcript.slice(start, start + pieceLength)}`;
    notes = (
      await ai.generateText({
        model,
        instructions: SUMMARY_INSTRUCTIONS,
        prompt,
        maxOutputTokens,
        abortSignal,
      })
    ).text;
  }
  const summary: ModelMessage = {
    role: "user",
    content: `[Your notes on the conversation so far]\n${notes}`,
  };
  return [...(older.length > 0 ? [summary] : []), ...withShortResults(recent, room * KEPT)];
}

function withShortResults(messages: ModelMessage[], tokens: number): ModelMessage[] {
  if (tokensOf(messages) <= tokens) return messages;
  const share = tokens / messages.filter(({ role }) => role === "tool").length;
  return ai.mapToolResults(messages, ({ output }) =>
    output.type === "text" || output.type === "error-text"
      ? { ...output, value: shorten(output.value, share) }
      : undefined,
  );
}

const LEFT_OUT = { type: "text", text: "[A picture is left out.]" } as const;

export function countPictures(messages: ModelMessage[]): number {
  const parts = messages.flatMap(({ role, content }) =>
    role === "user" && Array.isArray(content) ? content : [],
  );
  return parts.filter(({ type }) => type === "file").length;
}

export function withoutPictures(messages: ModelMessage[]): ModelMessage[] {
  return messages.map((message) => {
    if (message.role !== "user" || !Array.isArray(message.content)) return message;
    return { ...message, content: message.content.map((part) => (part.type === "file" ? LEFT_OUT : part)) };
  });
}
