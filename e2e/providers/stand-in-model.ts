// How a stand-in for an agent calls the scripted model.
import { createLineSplitter } from "../../shared/text/lines.ts";

export interface ChatMessage {
  role: "user" | "assistant" | "tool";
  content: string;
}

interface Chat {
  url: string;
  key: string;
  messages: ChatMessage[];
  tools: string[];
  signal: AbortSignal;
  onText(text: string, kind: "agent" | "thought"): unknown;
}

/** Gives the whole reply, and the tool that it calls, if any. */
export async function chat({ url, key, messages, tools, signal, onText }: Chat) {
  const offered = tools.map((name) => ({ type: "function", function: { name } }));
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify({ model: "stand-in", stream: true, messages, tools: offered }),
    signal,
  });
  const split = createLineSplitter();
  let content = "";
  let call: { name: string; arguments: string } | undefined;
  for await (const chunk of response.body ?? []) {
    for (const line of split(chunk).filter((each) => each.startsWith("data: {"))) {
      const { delta } = JSON.parse(line.slice("data: ".length)).choices[0];
      if (delta.reasoning_content) await onText(delta.reasoning_content, "thought");
      if (delta.content) await onText(delta.content, "agent");
      content += delta.content ?? "";
      call ??= delta.tool_calls?.[0].function;
    }
  }
  return { content, call };
}
