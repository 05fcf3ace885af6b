import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { connectAgent, connectMcp, httpTransport } from "../rigs/agent-client.ts";
import { BECKON, ROOT, startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

const relay = await startRelay();
afterAll(relay.close);

const titles = async () =>
  (await relay.api("GET /api/conversations")).conversations.map(({ title }) => title);
const untilNoCards = () => until(async () => (await relay.cards()).length === 0);

function beckonMcp(env = {}, clientName?: string) {
  const [command, ...args] = [...BECKON, "mcp"];
  return connectMcp(
    new StdioClientTransport({ command, args, cwd: relay.folder, env: { ...relay.env, ...env } }),
    clientName,
  );
}

test("an agent token makes an attached conversation, which asks but cannot be prompted", async () => {
  await using agent = await connectAgent(relay, "Nightly job");
  const asked = agent.ask({ question: "Go?" });
  const card = await relay.untilCard();
  expect(await relay.conversation(card.conversationId)).toMatchObject({
    title: "Nightly job",
    cwd: relay.folder,
    mode: "ask",
    state: "waiting",
    attached: true,
  });
  await expect(relay.send(card.conversationId, "Hello")).rejects.toThrow("started elsewhere");
  await relay.answer(card, { text: "Go" });
  expect((await asked).content[0].text).toContain("Answer: Go");
  expect((await relay.conversation(card.conversationId)).state).toBe("idle");
});

test("a direct client goes on waiting by ask_id across a restart, and no other conversation can", async () => {
  await using agent = await connectAgent(relay);
  await using stranger = await connectAgent(relay, "Stranger");
  const first = await agent.call("ask_user", { questions: [{ question: "Ready?" }], wait_seconds: 0 });
  expect(first.structuredContent).toEqual({ waiting: true, ask_id: expect.any(String) });
  const { ask_id } = first.structuredContent;
  await relay.restart();
  expect((await stranger.call("ask_user", { ask_id })).isError).toBe(true);
  const second = agent.call("ask_user", { ask_id });
  await relay.answer(await relay.untilCard(), { text: "Ready" });
  expect((await second).structuredContent?.answers).toEqual([{ question: "Ready?", answer: "Ready" }]);
});

test("a direct client that was cut off and asks the same again gets the answer, and no second card", async () => {
  await using agent = await connectAgent(relay);
  void agent.ask({ question: "Still there?" });
  const card = await relay.untilCard();
  await relay.restart();
  await relay.answer(card, { text: "Yes" });
  expect((await agent.ask({ question: "Still there?" })).structuredContent?.answers?.[0].answer).toBe("Yes");
  expect((await relay.history())[0]).toMatchObject({ id: card.id, delivery: "delivered" });
});

test.each([
  ["/mcp", () => connectAgent(relay)],
  ["beckon mcp", () => beckonMcp()],
])("a call cancelled on %s closes its card", async (_, connect) => {
  await using agent = await connect();
  const abort = new AbortController();
  void agent.call("ask_user", { questions: [{ question: "Never mind?" }] }, abort.signal);
  await relay.untilCard();
  abort.abort();
  await untilNoCards();
  expect((await relay.history())[0]).toMatchObject({ question: "Never mind?", status: "closed" });
});

test("a bad call names what is wrong and shows no card", async () => {
  await using agent = await connectAgent(relay);
  const error = async (input: object, tool = "ask_user") => {
    const result = await agent.call(tool, input);
    expect(result.isError).toBe(true);
    return result.content[0].text;
  };
  expect(await error({})).toContain("give questions");
  expect(await error({ questions: Array(5).fill({ question: "?" }) })).toMatch(/^questions: .*4/);
  expect(await error({ questions: [{ question: "?", options: ["A", "A"] }] })).toContain(
    "labels must differ",
  );
  expect(
    await error({ questions: [{ question: "?", form: { properties: { a: { type: "object" } } } }] }),
  ).toContain("a form is flat");
  expect(await error({}, "ask")).toContain("ask_user");
  expect(await relay.cards()).toEqual([]);
});

test("beckon mcp attaches at its first call, waits through a restart, and closes its card when the agent leaves", async () => {
  const before = await titles();
  await using agent = await beckonMcp();
  expect((await agent.client.listTools()).tools.map(({ name }) => name)).toContain("ask_user");
  expect(await titles()).toEqual(before);

  const asked = agent.ask({ question: "Merge?", options: ["Yes", "No"] });
  const card = await relay.untilCard();
  expect(card.conversationTitle).toBe("Agent in project");
  await relay.restart();
  await relay.answer(card, { choices: ["No"] });
  expect((await asked).structuredContent?.answers?.[0].answer).toBe("No");

  void agent.ask({ question: "Left behind?" });
  await relay.untilCard();
  await agent.close();
  await untilNoCards();
});

test("beckon mcp offers nothing inside an agent that Beckon runs, and Gemini gets the name that it can see", async () => {
  await using inside = await beckonMcp({ BECKON_INSIDE: "1" });
  expect((await inside.client.listTools()).tools).toEqual([]);

  const authorization = `Bearer ${await relay.createToken("agent", "Gemini")}`;
  await using direct = await connectMcp(
    httpTransport(`${relay.url}/mcp`, { authorization }),
    "gemini-cli-mcp-client",
  );
  await using bridged = await beckonMcp({}, "gemini-cli-mcp-client");
  for (const { client } of [direct, bridged])
    expect((await client.listTools()).tools[0].name).toBe("ask_user_question");
});

test("beckon ask prints the answer across a restart, and exits 2 when its card is closed or expires", async () => {
  const answered = relay.run("ask", "Deploy now?", "--choice", "Yes", "--choice", "Not yet");
  const card = await relay.untilCard();
  await relay.restart();
  await relay.answer(card, { choices: ["Not yet"] });
  expect(await answered).toEqual({ code: 0, stdout: "Not yet\n", stderr: "" });

  const closed = relay.run("ask", "Again?");
  expect((await relay.untilCard()).conversationId).toBe(card.conversationId);
  await relay.stop(card.conversationId);
  expect(await closed).toMatchObject({ code: 2, stdout: "" });

  const interrupted = relay.spawn(["ask", "Interrupted?"]);
  await relay.untilCard();
  interrupted.child.kill("SIGINT");
  await untilNoCards();

  const killed = relay.spawn(["ask", "Killed?"]);
  const orphan = await relay.untilCard();
  killed.child.kill("SIGKILL");
  await killed.child.exited;
  await relay.answer(orphan, { text: "Too late" });
  await until(async () => (await relay.history())[0]?.delivery === "undeliverable");

  await relay.api("PATCH /api/settings", { body: { cardTimeoutSeconds: 0.1 } });
  expect(await relay.run("ask", "Anyone?")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("expired"),
  });
  expect((await relay.run("ask")).code).toBe(1);
});

// The other scenarios need tools, prompts or resources that are fixtures of the suite's own server.
test.each([
  "server-initialize",
  "ping",
  "tools-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
])("MCP conformance: %s", async (scenario) => {
  // The suite cannot send a token, so this adds it and changes nothing else.
  const token = await relay.createToken("agent", "Conformance");
  await using front = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const headers = new Headers(request.headers);
      headers.set("authorization", `Bearer ${token}`);
      const body = request.method === "POST" ? await request.text() : undefined;
      return fetch(`${relay.url}/mcp`, { method: request.method, headers, body, keepalive: false });
    },
  });
  const program = join(ROOT, "node_modules", ".bin", "conformance");
  const command = [
    process.execPath,
    program,
    "server",
    "--url",
    `http://127.0.0.1:${front.port}/mcp`,
    "--scenario",
    scenario,
  ];
  const suite = Bun.spawn(command, { cwd: relay.folder, env: relay.env });
  expect(await suite.stdout.text()).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
  expect(await suite.exited).toBe(0);
});
