// The soak's agent: a real ACP process with no model. It notes what reaches it in the ledger before it acts on it.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { AgentEntry } from "./ledger.ts";

const [ledgerPath = ""] = process.argv.slice(2);
const note = (entry: AgentEntry) => appendFileSync(ledgerPath, `${JSON.stringify(entry)}\n`);
const write = (frame: object) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
const waiting = new Map<string, (result: { outcome: { optionId?: string } }) => void>();
let tools: { url: string; headers: { name: string; value: string }[] };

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

async function askPermission(sessionId: string, command: string): Promise<void> {
  const options = [
    { optionId: "Allow", name: "Allow", kind: "allow_once" },
    { optionId: "Deny", name: "Deny", kind: "reject_once" },
  ];
  const toolCall = { toolCallId: command, title: command, kind: "execute", rawInput: { command } };
  write({ id: command, method: "session/request_permission", params: { sessionId, toolCall, options } });
  const { outcome } = await new Promise<{ outcome: { optionId?: string } }>((resolve) =>
    waiting.set(command, resolve),
  );
  waiting.delete(command);
  if (outcome.optionId) note({ got: outcome.optionId, question: command });
}

async function runTurn(sessionId: string, text: string): Promise<void> {
  const [, prompt, cards = "0"] = /^(prompt-\S+) with (\d+) cards/.exec(text) ?? [];
  if (prompt) note({ ran: prompt });
  for (const [, question = "", got = ""] of text.matchAll(/^Question: (.*)\nAnswer: (.*)$/gm))
    note({ got, question });

  const reply = prompt ?? `resumed-${crypto.randomUUID()}`;
  let chunks = 0;
  const say = (ending = "") => {
    const said = `${reply}:${chunks++}${ending} 🐑;`;
    note({ said, reply });
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: said } };
    write({ method: "session/update", params: { sessionId, update } });
  };
  for (let card = 0; card < Number(cards); card += 1) {
    say();
    say();
    if (card % 3 === 2) await askPermission(sessionId, `run ${reply}/${card}`);
    else await askUser(`${reply}/${card}?`);
  }
  say("$");
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) waiting.get(id)?.(result);
  else if (method === "initialize") {
    const agentCapabilities = { mcpCapabilities: { http: true }, sessionCapabilities: { resume: {} } };
    write({ id, result: { protocolVersion: 1, agentCapabilities } });
  } else if (method === "session/new" || method === "session/resume") {
    [tools] = params.mcpServers;
    note({ pid: process.pid });
    write({ id, result: { sessionId: params.sessionId ?? crypto.randomUUID() } });
  } else if (method === "session/prompt") {
    const text = params.prompt.map((block: { text: string }) => block.text).join("\n");
    void runTurn(params.sessionId, text).then(() => write({ id, result: { stopReason: "end_turn" } }));
  } else if (id !== undefined) write({ id, error: { code: -32601, message: "Method not found" } });
}
