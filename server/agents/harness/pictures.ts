import type { ModelMessage } from "ai";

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
