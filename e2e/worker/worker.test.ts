import { expect, test } from "bun:test";
import { findProcess } from "../../server/platform/processes/process-table.ts";
import { until } from "../rigs/until.ts";
import { startLoneWorker } from "./rig.ts";

const spoken = (link) =>
  link
    .all("text")
    .map(({ text }) => text)
    .join("");

async function beginTurn(worker, options) {
  const link = await worker.connect(options);
  link.prompt();
  return { link, turn: await worker.puppet.nextTurn() };
}

test("a newer connection replaces the older, gets what was not acknowledged, and may repeat a command", async () => {
  await using worker = await startLoneWorker();
  const { link: older, turn } = await beginTurn(worker, { acknowledges: false });
  turn.say("Hi");
  const text = await older.first("text");

  const newer = await worker.connect({ acked: text.number - 1 });
  await older.closed();
  expect(newer.hello).toEqual({ type: "hello", version: "1", acked: 1 });
  newer.send({ type: "prompt", turnId: "turn", text: "Hello", mode: "agent" }, 1);
  turn.end();
  await newer.first("turn_ended");
  expect(newer.events).toEqual([
    text,
    {
      type: "turn_ended",
      turnId: "turn",
      outcome: "finished",
      endedAt: expect.any(Number),
      number: text.number + 1,
    },
  ]);
  expect(worker.puppet.turns).toHaveLength(1);
});

test("text is batched, in order with what follows it, and tool output is capped", async () => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const words = Array.from({ length: 300 }, (_, index) => `${index} `);
  for (const word of words) turn.say(word);
  const rawOutput = `start${"x".repeat(1_000_000)}end`;
  turn.update({
    sessionUpdate: "tool_call",
    toolCallId: "1",
    title: "Build",
    status: "completed",
    rawOutput,
  });

  const { tool } = await link.first("tool");
  expect(spoken(link)).toBe(words.join(""));
  expect(link.all("text")[0].text).toBe("0 ");
  expect(link.all("text").length).toBeLessThan(words.length / 2);
  expect(tool.output).toMatch(/^startx+\n… \d+ characters left out …\nx+end$/);
  expect(tool.output.length).toBeLessThan(20_000);
});

test("with nothing acknowledged the agent is held back, and nothing is lost", async () => {
  const chunk = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "x".repeat(10_000) } };
  const flood = `
    read -r _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":1}}'
    read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"sessionId":"s"}}'
    read -r _; yes '${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update: chunk } })}' | head -n 3000
    echo '{"jsonrpc":"2.0","id":2,"result":{"stopReason":"end_turn"}}'; echo flooded > done; read -r _`;
  await using worker = await startLoneWorker({ command: ["sh", "-c", flood] });
  const deaf = await worker.connect({ acknowledges: false });
  deaf.prompt();
  await until(() => spoken(deaf).length > 2_000_000);
  // That something does not happen can only be seen over time.
  await Bun.sleep(700);
  expect(spoken(deaf).length).toBeLessThan(10_000_000);
  expect(await Bun.file(`${worker.folder}/done`).exists()).toBe(false);

  const listening = await worker.connect();
  await listening.first("turn_ended");
  expect(spoken(listening).length).toBe(30_000_000);
});

test.each([
  ["is absent", ["/no/such/agent"], /could not start.*mend its command/],
  ["crashes", ["sh", "-c", "echo out of cheese >&2; exit 7"], /exited with code 7.*out of cheese/s],
  [
    "prints garbage and exits",
    ["sh", "-c", "printf 'Usage: other-tool'"],
    /exited with code 0.*Usage: other-tool/s,
  ],
  ["never answers", ["sh", "-c", "echo Welcome; exec sleep 60"], /did not answer "initialize".*Welcome/s],
])(
  "an agent that %s fails the turn with the cause",
  async (_name, command, cause) => {
    await using worker = await startLoneWorker({ command });
    const link = await worker.connect();
    link.prompt();
    expect(await link.first("turn_ended")).toMatchObject({
      outcome: "failed",
      spent: true,
      error: expect.stringMatching(cause),
    });
  },
  60_000,
);

test("an agent that dies between turns is reported", async () => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  turn.print("Loading... ");
  turn.end();
  await link.first("turn_ended");
  turn.crash("Bye");
  await link.first("agent_exited");
});

test("an agent that goes just before its worker is terminated is no failure, and its question stays open", async () => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const requestedSchema = { type: "object", properties: { port: { type: "integer" } } };
  void turn.request("elicitation/create", { mode: "form", message: "Which port?", requestedSchema });
  const request = await link.first("request");

  process.kill(turn.agent.pid, "SIGTERM");
  await until(() => !findProcess(turn.agent.pid));
  worker.child.kill("SIGTERM");
  expect(await worker.child.exited).toBe(0);
  await link.closed();
  expect(link.events.at(-1)).toEqual(request);
});

test("a form is asked as a form, and its values reach the agent", async () => {
  await using worker = await startLoneWorker();
  const { link, turn } = await beginTurn(worker);
  const form = { type: "object", properties: { port: { type: "integer", minimum: 1 } }, required: ["port"] };
  const reply = turn.request("elicitation/create", {
    mode: "form",
    message: "Which port?",
    requestedSchema: form,
  });
  const { requestId, request } = await link.first("request");
  expect(request).toEqual({ kind: "question", questions: [{ question: "Which port?", form }] });

  const answers = [{ question: "Which port?", answer: "", choices: [], values: { port: 80 } }];
  link.send({ type: "answer", requestId, outcome: { kind: "answers", answers, timedOut: false } });
  expect((await reply).result).toEqual({ action: "accept", content: { port: 80 } });
  expect(await link.first("request_closed")).toMatchObject({ requestId, delivered: true });
});

test("a steer that finds no gap between tool calls is handed back untaken", async () => {
  await using worker = await startLoneWorker({ steers: true });
  const { link, turn } = await beginTurn(worker);
  turn.update({ sessionUpdate: "tool_call", toolCallId: "1", title: "Build", status: "in_progress" });
  await link.first("tool");
  link.send({ type: "steer", turnId: "turn", promptId: "steer", text: "Also this" });
  turn.say("Still building");
  await link.first("text");
  turn.end();
  expect(await link.first("steered")).toMatchObject({ taken: false });
  expect(turn.steers).toEqual([]);
});

test("history that cannot be resumed starts afresh, and says so", async () => {
  const command = [process.execPath, `${import.meta.dir}/../providers/cursor-stand-in.ts`];
  await using worker = await startLoneWorker({ command, sessionId: "forgotten" });
  const link = await worker.connect();
  link.prompt();
  expect((await link.first("session")).sessionId).not.toBe("forgotten");
  expect(link.all("notice")).toMatchObject([
    { level: "warning", text: expect.stringContaining("starts afresh") },
  ]);
});
