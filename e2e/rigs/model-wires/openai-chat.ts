import * as z from "zod";
import { type Frame, spoken, TOKENS, type Wire } from "./wire.ts";

const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  messages: z.array(z.unknown()),
  tools: z.array(z.object({ function: z.object({ name: z.string() }).optional() })).default([]),
});

const usage = {
  prompt_tokens: TOKENS.input,
  completion_tokens: TOKENS.output,
  total_tokens: TOKENS.input + TOKENS.output,
};

export const openaiChat: Wire = {
  path: /\/chat\/completions$/,
  read(body) {
    const { model, stream, messages, tools } = requestSchema.parse(body);
    return { model, messages, streams: stream, tools: tools.flatMap((tool) => tool.function ?? []) };
  },
  frames({ model, think, words, call }) {
    const head = {
      id: `chatcmpl-${crypto.randomUUID()}`,
      object: "chat.completion.chunk",
      created: 1,
      model,
    };
    const chunk = (delta: object): Frame => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason: null }],
    });
    const frames = [chunk({ role: "assistant" })];
    if (think) frames.push(chunk({ reasoning_content: think }));
    frames.push(...spoken(words, (content) => chunk({ content })));
    if (call) {
      const called = { name: call.name, arguments: JSON.stringify(call.input) };
      frames.push(chunk({ tool_calls: [{ index: 0, id: call.id, type: "function", function: called }] }));
    }
    const ending = { index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" };
    return [...frames, { ...head, choices: [ending], usage }, "[DONE]"];
  },
  whole: (model) => ({
    id: `chatcmpl-${crypto.randomUUID()}`,
    object: "chat.completion",
    created: 1,
    model,
    choices: [{ index: 0, message: { role: "assistant", content: "ok" }, finish_reason: "stop" }],
  }),
};
