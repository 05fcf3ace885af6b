import * as z from "zod";
import { type Frame, spoken, TOKENS, type Wire } from "./wire.ts";

const requestSchema = z.object({
  contents: z.array(z.unknown()),
  tools: z
    .array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) }))
    .default([]),
});

const usageMetadata = {
  promptTokenCount: TOKENS.input,
  candidatesTokenCount: TOKENS.output,
  totalTokenCount: TOKENS.input + TOKENS.output,
};

function candidates(part: object, finishReason?: string): object[] {
  return [{ index: 0, content: { role: "model", parts: [part] }, finishReason }];
}

export const gemini: Wire = {
  path: /:(streamG|g)enerateContent$/,
  read(body, path) {
    const { contents, tools } = requestSchema.parse(body);
    return {
      model: /models\/([^:]+)/.exec(path)?.[1] ?? "",
      streams: path.includes("streamGenerate"),
      messages: contents,
      tools: tools.flatMap((tool) => tool.functionDeclarations),
    };
  },
  frames({ think, words, call }) {
    const thought: Frame[] = think ? [{ candidates: candidates({ text: think, thought: true }) }] : [];
    const last = call ? { functionCall: { name: call.name, args: call.input } } : { text: "" };
    return [
      ...thought,
      ...spoken(words, (text) => ({ candidates: candidates({ text }) })),
      { candidates: candidates(last, "STOP"), usageMetadata },
    ];
  },
  whole: () => ({ candidates: candidates({ text: "{}" }, "STOP") }),
};
