// Plays the agent of a stand-in cloud session with the scripted model, so that the shared suite can run on it.
import { MOUNT_PATH } from "../../server/agents/providers/cloud/repository.ts";
import { DUMMY_KEY } from "../rigs/agents.ts";
import type { CloudSession } from "./cloud-stand-in.ts";
import { type ChatMessage, chat } from "./stand-in-model.ts";

/** `folder` stands for the session's checkout. */
export function playAgent(session: CloudSession, modelUrl: string, folder: string): void {
  const messages: ChatMessage[] = [];
  let turn = new AbortController();

  async function callModel(signal: AbortSignal) {
    const messageId = crypto.randomUUID();
    const { content, call } = await chat({
      url: modelUrl,
      key: DUMMY_KEY,
      messages,
      tools: ["bash", "write", "ask_user"],
      signal,
      onText: (text, kind) =>
        kind === "agent" ? session.preview(messageId, text) : session.emit({ type: "agent.thinking" }),
    });
    messages.push({ role: "assistant", content });
    if (content) session.say(content, messageId);
    return call;
  }

  async function act(name: string, input: Record<string, string>): Promise<string> {
    const { command = "", file_path = "", content = "" } = input;
    if (name === "bash") return Bun.$`sh -c ${command}`.cwd(folder).env({ PATH: "/usr/bin:/bin" }).text();
    return `${await Bun.write(file_path.replace(MOUNT_PATH, folder), content)} bytes`;
  }

  async function useTool(name: string, input: Record<string, string>): Promise<string> {
    const callId = name === "ask_user" ? session.ask(input) : session.use(name, input);
    const answer = await session.answerTo(callId);
    if (answer.type !== "user.tool_confirmation") return JSON.stringify(answer);
    const is_error = answer.result === "deny";
    const text = is_error ? `Denied. ${answer.deny_message ?? ""}` : await act(name, input);
    session.emit({
      type: "agent.tool_result",
      tool_use_id: callId,
      is_error,
      content: [{ type: "text", text }],
    });
    return text;
  }

  async function work(signal: AbortSignal): Promise<void> {
    try {
      for (let call = await callModel(signal); call; call = await callModel(signal)) {
        messages.push({ role: "tool", content: await useTool(call.name, JSON.parse(call.arguments)) });
      }
      session.idle();
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  session.onReceived((event) => {
    if (event.type === "user.interrupt") turn.abort();
    if (event.type !== "user.message") return;
    const texts = event.content.map((block) => (block.type === "text" ? block.text : ""));
    messages.push({ role: "user", content: texts.join("\n") });
    turn = new AbortController();
    void work(turn.signal);
  });
}
