import * as z from "zod";
import { type Frame, type OfferedTool, spoken, TOKENS, type Wire } from "./wire.ts";

const plainTool = z.object({ type: z.string(), name: z.string().optional() });
const toolsSchema = z.array(plainTool.extend({ tools: z.array(plainTool).optional() })).default([]);
const requestSchema = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  tools: toolsSchema,
  // Current models are offered their tools inside the input.
  input: z.array(z.looseObject({ tools: toolsSchema })),
});

const usage = {
  input_tokens: TOKENS.input,
  input_tokens_details: { cached_tokens: 0 },
  output_tokens: TOKENS.output,
  output_tokens_details: { reasoning_tokens: 0 },
  total_tokens: TOKENS.input + TOKENS.output,
};

function offered({ type, name = type }: z.infer<typeof plainTool>, namespace?: string): OfferedTool {
  return { name, namespace, freeform: type === "custom" };
}

function response(model: string, status: string, output: object[]): object {
  return {
    id: `resp_${crypto.randomUUID()}`,
    object: "response",
    created_at: 1,
    model,
    status,
    output,
    usage,
  };
}

export const openaiResponses: Wire = {
  path: /\/responses$/,
  read(body) {
    const { model, stream, tools, input } = requestSchema.parse(body);
    const all = [...tools, ...input.flatMap((item) => item.tools)];
    return {
      model,
      streams: stream,
      messages: input.filter((item) => item.tools.length === 0),
      tools: all.flatMap((tool) => tool.tools?.map((inner) => offered(inner, tool.name)) ?? [offered(tool)]),
    };
  },
  frames({ model, think, words, call }) {
    const frames: Frame[] = [{ type: "response.created", response: response(model, "in_progress", []) }];
    const output: object[] = [];
    const item = (start: object, end: object, deltas: (place: object) => Frame[] = () => []): void => {
      const id = `item_${crypto.randomUUID()}`;
      const output_index = output.length;
      const done = { id, ...start, ...end };
      output.push(done);
      frames.push({ type: "response.output_item.added", output_index, item: { id, ...start } });
      frames.push(...deltas({ item_id: id, output_index }));
      frames.push({ type: "response.output_item.done", output_index, item: done });
    };
    if (think) {
      item(
        { type: "reasoning", summary: [] },
        { summary: [{ type: "summary_text", text: think }] },
        (place) => [
          { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: think, ...place },
        ],
      );
    }
    if (words.length > 0) {
      const content = [{ type: "output_text", text: words.join(""), annotations: [] }];
      item(
        { type: "message", role: "assistant", status: "in_progress", content: [] },
        { status: "completed", content },
        (place) =>
          spoken(words, (delta) => ({
            type: "response.output_text.delta",
            content_index: 0,
            delta,
            ...place,
          })),
      );
    }
    if (call) {
      const start = { call_id: call.id, name: call.name, namespace: call.namespace };
      if (call.freeform) item({ ...start, type: "custom_tool_call", input: "" }, call.input);
      else
        item({ ...start, type: "function_call", arguments: "" }, { arguments: JSON.stringify(call.input) });
    }
    frames.push({ type: "response.completed", response: response(model, "completed", output) });
    return frames.map((frame, index) =>
      typeof frame === "object" ? { ...frame, sequence_number: index } : frame,
    );
  },
  whole: (model) => response(model, "completed", []),
};
