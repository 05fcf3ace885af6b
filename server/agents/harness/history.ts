import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ModelMessage, ToolResultPart } from "ai";
import * as z from "zod";
import { writeAtomically } from "../../platform/files/write-atomically.ts";
import { ai } from "./ai-sdk.ts";

const CUT_OFF = "This call was cut off, so its outcome is unknown. Look before you repeat it.";

/** The messages that the model has seen. Each change is saved at once, so a new process can resume. */
export type History = ReturnType<typeof openHistory>;

function fileOf(folder: string, sessionId: string): string {
  return join(folder, `${z.uuid().parse(sessionId)}.json`);
}

function readMessages(file: string): ModelMessage[] {
  return ai.modelMessageSchema.array().parse(JSON.parse(readFileSync(file, "utf8")));
}

/** It holds a digest, because a compaction rewrites the messages that came before. */
function pointAfter(messages: ModelMessage[]): string {
  return `${messages.length}:${Bun.SHA256.hash(JSON.stringify(messages), "hex")}`;
}

export function forkPointOf(folder: string, sessionId: string): string {
  return pointAfter(readMessages(fileOf(folder, sessionId)));
}

/** Copies a history up to a point that `forkPointOf` gave, and gives the copy's id. */
export function forkHistory(folder: string, sessionId: string, at: string): string {
  const kept = readMessages(fileOf(folder, sessionId)).slice(0, Number.parseInt(at, 10));
  if (pointAfter(kept) !== at) throw new Error("The history has been shortened since that turn.");
  const id = crypto.randomUUID();
  writeAtomically(fileOf(folder, id), JSON.stringify(kept));
  return id;
}

export function openHistory(folder: string, sessionId: string, resume: boolean) {
  const file = fileOf(folder, sessionId);
  let messages: ModelMessage[] = [];

  function replace(next: ModelMessage[]): void {
    messages = next;
    writeAtomically(file, JSON.stringify(messages));
  }

  replace(resume ? readMessages(file) : []);
  return {
    messages: (): ModelMessage[] => messages,
    add: (...more: ModelMessage[]): void => replace([...messages, ...more]),
    replace,
  };
}

export function resultMessage(
  { toolCallId, toolName }: Pick<ToolResultPart, "toolCallId" | "toolName">,
  value: string,
  isError: boolean,
): ModelMessage {
  const output = { type: isError ? "error-text" : "text", value } as const;
  return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
}

/**
 * Makes error results for tool calls that a stop or a crash left unanswered, because model APIs reject a
 * history in which a call has no result.
 */
export function missingResults(messages: ModelMessage[]): ModelMessage[] {
  const last = messages.findLastIndex(({ role }) => role === "assistant");
  const [reply, ...later] = messages.slice(last);
  if (reply?.role !== "assistant" || typeof reply.content === "string") return [];
  const answered = later
    .flatMap((message) => (message.role === "tool" ? message.content : []))
    .flatMap((part) => (part.type === "tool-result" ? [part.toolCallId] : []));
  return reply.content.flatMap((part) =>
    part.type === "tool-call" && !answered.includes(part.toolCallId)
      ? [resultMessage(part, CUT_OFF, true)]
      : [],
  );
}
