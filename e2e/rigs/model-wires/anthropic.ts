import * as z from "zod";
import { type Frame, spoken, TOKENS, type Wire } from "./wire.ts";

const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  messages: z.array(z.unknown()),
  tools: z.array(z.object({ name: z.string() })).default([]),
});

function message(model: string, content: object[], inputTokens: number): object {
  const usage = { input_tokens: inputTokens, output_tokens: 0 };
  return { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model, content, usage };
}

export const anthropic: Wire = {
  path: /\/messages$/,
  read(body) {
    const { stream, ...rest } = requestSchema.parse(body);
    return { ...rest, streams: stream };
  },
  frames({ model, think, words, call, alongside = [], isFree }) {
    const tokens = isFree ? { input: 0, output: 0 } : TOKENS;
    const frames: Frame[] = [{ type: "message_start", message: message(model, [], tokens.input) }];
    let index = 0;
    const delta = (change: object): Frame => ({ type: "content_block_delta", index, delta: change });
    const block = (start: object, deltas: Frame[]): void => {
      frames.push({ type: "content_block_start", index, content_block: start }, ...deltas);
      frames.push({ type: "content_block_stop", index: index++ });
    };
    if (think) {
      block({ type: "thinking", thinking: "", signature: "" }, [
        delta({ type: "thinking_delta", thinking: think }),
        delta({ type: "signature_delta", signature: "c2lnbmVk" }),
      ]);
    }
    if (words.length > 0) {
      block(
        { type: "text", text: "" },
        spoken(words, (text) => delta({ type: "text_delta", text })),
      );
    }
    if (call) {
      for (const [number, input] of [call.input, ...alongside].entries()) {
        block({ type: "tool_use", id: `${call.id}${number || ""}`, name: call.name, input: {} }, [
          delta({ type: "input_json_delta", partial_json: JSON.stringify(input) }),
        ]);
      }
    }
    const ending = { stop_reason: call ? "tool_use" : "end_turn" };
    return [
      ...frames,
      { type: "message_delta", delta: ending, usage: { output_tokens: tokens.output } },
      { type: "message_stop" },
    ];
  },
  whole: (model) => ({ ...message(model, [{ type: "text", text: "ok" }], 0), stop_reason: "end_turn" }),
};
