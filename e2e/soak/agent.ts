// The soak's agent: a real ACP process with no model. It notes what reaches it in the ledger before it acts on it.
// A prompt says what to do: "prompt-0-1 with 9 cards", and perhaps "and edits". SIGUSR2 makes it go to work by itself.
import { appendFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Entry } from "./ledger.ts";

const [ledgerPath = "", ...programs] = process.argv.slice(2);
const note = (entry: Entry) => appendFileSync(ledgerPath, `${JSON.stringify(entry)}\n`);
const write = (frame: object) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
const waiting = new Map<string, (result: { outcome: { optionId?: string } }) => void>();
let tools: { url: string; headers: { name: string; value: string }[] };
let sessionId: string;
/** It does one thing at a time, so a prompt waits for work that it began by itself. */
let work = Promise.resolve();
let isInTurn = false;

const update = (change: object) => write({ method: "session/update", params: { sessionId, update: change } });

async function askUser(question: string): Promise<void> {
  const params = { name: "ask_user", arguments: { questions: [{ question }] } };
  const response = await fetch(tools.url, {
    method: "POST",
    headers: tools.headers.map(({ name, value }): [string, string] => [name, value]),
    body: JSON.stringify({ jsonrpc: "2.0", id: question, method: "tools/call", params }),
  });
  const { result } = JSON.parse(/^data: (.*)$/m.exec(await response.text())?.[1] ?? "{}");
  const { answers, timedOut } = result?.structuredContent ?? {};
  if (answers && !timedOut) note({ got: answers[0].answer, question });
}

async function askPermission(command: string): Promise<void> {
  const options = [
    { optionId: "Allow", name: "Allow", kind: "allow_once" },
    { optionId: "Deny", name: "Deny", kind: "reject_once" },
  ];
  const toolCall = { toolCallId: command, title: command, kind: "execute", rawInput: { command } };
  note({ asks: command });
  write({ id: command, method: "session/request_permission", params: { sessionId, toolCall, options } });
  const { outcome } = await new Promise<{ outcome: { optionId?: string } }>((resolve) =>
    waiting.set(command, resolve),
  );
  waiting.delete(command);
  if (outcome.optionId) note({ got: outcome.optionId, question: command });
}

/** Speaks and asks in turn. The last words end in `$`, and come after `beforeLastWords`. */
async function converse(reply: string, cards: number, beforeLastWords?: () => void): Promise<void> {
  let chunks = 0;
  const say = (ending = "") => {
    const said = `${reply}:${chunks++}${ending} 🐑;`;
    note({ said, reply });
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: said } });
  };
  for (let card = 0; card < cards; card += 1) {
    say();
    say();
    const program = programs[Math.floor(card / 3) % programs.length];
    if (card % 3 === 2) await askPermission(`${program} ${reply}/${card}`);
    else await askUser(`${reply}/${card}?`);
  }
  beforeLastWords?.();
  say("$");
}

/** Removes one of the owner's files, writes over the others, and adds one. */
function edit(prompt: string): void {
  const [removed, ...others] = readdirSync(".").filter((name) => name.startsWith("code-"));
  if (removed) rmSync(removed);
  for (const name of [...others, `new-by-${prompt}`]) writeFileSync(name, `${name} by ${prompt}\n`);
}

/** The open call tells the worker that this agent is still at work while it waits for an answer. */
function wake(): Promise<void> {
  const call = { toolCallId: `woken-${crypto.randomUUID()}`, title: "Follow up", kind: "other" };
  update({ sessionUpdate: "tool_call", ...call, status: "in_progress" });
  return converse(call.toolCallId, 3, () =>
    update({ sessionUpdate: "tool_call_update", ...call, status: "completed" }),
  );
}

async function runTurn(id: unknown, text: string): Promise<void> {
  const [, prompt, cards = "0", edits] = /^(prompt-\S+) with (\d+) cards( and edits)?/m.exec(text) ?? [];
  isInTurn = true;
  if (prompt) note({ ran: prompt });
  for (const [, question = "", got = ""] of text.matchAll(/^Question: (.*)\nAnswer: (.*)$/gm))
    note({ got, question });
  if (edits) edit(prompt);
  await work;
  await converse(prompt ?? `resumed-${crypto.randomUUID()}`, Number(cards));
  write({ id, result: { stopReason: "end_turn" } });
  isInTurn = false;
}

process.on("SIGUSR2", () => {
  if (!isInTurn) work = wake();
});

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) waiting.get(id)?.(result);
  else if (method === "initialize") {
    const agentCapabilities = { mcpCapabilities: { http: true }, sessionCapabilities: { resume: {} } };
    write({ id, result: { protocolVersion: 1, agentCapabilities } });
  } else if (method === "session/new" || method === "session/resume") {
    [tools] = params.mcpServers;
    sessionId = params.sessionId ?? crypto.randomUUID();
    note({ pid: process.pid });
    write({ id, result: { sessionId } });
  } else if (method === "session/prompt") {
    void runTurn(id, params.prompt.map((block: { text: string }) => block.text).join("\n"));
  } else if (id !== undefined) write({ id, error: { code: -32601, message: "Method not found" } });
}
