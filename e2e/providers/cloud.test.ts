// Claude Cloud, through a real relay, a real worker and the real SDK, against a stand-in for the service.
import { expect, test } from "bun:test";
import type { NewConversation } from "../../shared/conversations/commands.ts";
import { AGENTS_FOLDER, DUMMY_KEY } from "../rigs/agents.ts";
import { choose } from "../rigs/api-client.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { openBench } from "./bench.ts";
import { type CloudSession, startCloud } from "./cloud-stand-in.ts";
import { PNG } from "./picture.ts";

const GITHUB_TOKEN = "dummy-github-token-0123";
const SHED = { questions: [{ question: "Paint the shed?", options: ["Yes", "No"] }] };

async function openCloud() {
  const cloud = startCloud();
  const relay = await startRelay({ agents: AGENTS_FOLDER });
  const values = { apiKey: DUMMY_KEY, baseUrl: cloud.url, githubToken: GITHUB_TOKEN };
  await relay.api("PATCH /api/providers/:id", { params: { id: "claude-cloud" }, body: { values } });

  async function start(wishes: Partial<NewConversation> = {}): Promise<string> {
    const { id } = await relay.createConversation("claude-cloud", { cwd: "acme/shed", ...wishes });
    await relay.send(id, "Begin");
    return id;
  }

  /** A conversation whose first message has reached its session. */
  async function begin(
    wishes: Partial<NewConversation> = {},
  ): Promise<{ id: string; session: CloudSession }> {
    const index = cloud.sessions.length;
    const id = await start(wishes);
    const session = await until(() => cloud.sessions[index], "a session");
    expect(JSON.stringify(await session.next())).toContain("Begin");
    return { id, session };
  }

  const replies = async (id: string) =>
    (await relay.items(id)).flatMap(({ kind, text }) => (kind === "agent" ? text : []));
  async function close(): Promise<void> {
    await relay.close();
    await cloud[Symbol.asyncDispose]();
  }
  return { cloud, relay, start, begin, replies, [Symbol.asyncDispose]: close };
}

test("a session gets the repository and branch, and its reply arrives once though the stream breaks", async () => {
  await using bench = await openCloud();
  const { relay, cloud, replies } = bench;
  const { id, session } = await bench.begin({
    cwd: "https://github.com/acme/shed#door",
    model: "claude-opus-5-5",
  });
  expect(session.params).toMatchObject({
    agent: {
      model: { id: "claude-opus-5-5" },
      tools: [{ default_config: { permission_policy: { type: "always_ask" } } }, { name: "ask_user" }],
    },
    resources: [
      { url: "https://github.com/acme/shed", checkout: { name: "door" }, authorization_token: GITHUB_TOKEN },
    ],
  });

  session.say("First");
  session.preview("second", "Hello ");
  await until(async () => (await replies(id)).includes("Hello "), "the first word alone");
  session.dropStreams();
  session.say("Hello from the cloud", "second");
  const more = ["3", "4", "5", "6", "7", "8"];
  for (const text of more) session.say(text);
  session.emit({ type: "session.usage", usage: { list_cost: { amount: "125", currency: "USD" } } });
  session.idle();
  await relay.untilState(id, "idle");
  expect(await replies(id)).toEqual(["First", "Hello from the cloud", ...more]);
  const { cost } = await relay.api("GET /api/conversations/:id/facts", { params: { id } });
  expect(cost).toEqual({ amount: 1.25, currency: "USD" });

  await bench.begin();
  expect([cloud.named.agents?.length, cloud.named.environments?.length]).toEqual([1, 1]);
  await expect(bench.start({ cwd: relay.folder })).rejects.toThrow("owner/name");
});

test("ask_user is a card, whose answer outlasts a relay restart and an outage of the service", async () => {
  await using bench = await openCloud();
  const { relay, cloud } = bench;
  const { id, session } = await bench.begin();
  session.ask({ questions: "none" });
  expect(await session.next()).toMatchObject({ is_error: true });

  const callId = session.ask(SHED);
  const card = await relay.untilCard(id);
  expect(card).toMatchObject({ question: "Paint the shed?", choices: [{ label: "Yes" }, { label: "No" }] });
  await relay.restart();
  cloud.outage.isOn = true;
  await relay.answer(card, { text: "Only the door" });
  await until(() => cloud.outage.refusedPosts > 0, "a failed delivery");
  cloud.outage.isOn = false;
  expect(await session.next()).toMatchObject({
    custom_tool_use_id: callId,
    content: [{ text: expect.stringContaining("Only the door") }],
  });
});

test("confirmations follow the mode, carry a denial's reason, and close when another client answers", async () => {
  await using bench = await openCloud();
  const { relay } = bench;
  const { id, session } = await bench.begin();
  session.use("write", { file_path: "/workspace/repository/notes.txt", content: "Blue" });
  expect(await session.next()).toMatchObject({ result: "allow" });

  session.use("write", { file_path: "/workspace/repository/../elsewhere", content: "Blue" });
  const edit = await relay.untilCard(id);
  expect(edit.detail).toContain("+Blue");
  await relay.answer(edit, choose(edit, "deny", "Not there"));
  expect(await session.next()).toMatchObject({
    result: "deny",
    deny_message: expect.stringContaining("Not there"),
  });

  const allowed = session.use("bash", { command: "make" });
  const command = await relay.untilCard(id);
  expect(command).toMatchObject({ kind: "approval", detail: "make" });
  await relay.answer(command, choose(command, "allow"));
  expect(await session.next()).toMatchObject({ tool_use_id: allowed, result: "allow" });
  session.emit({
    type: "agent.tool_result",
    tool_use_id: allowed,
    content: [{ type: "text", text: "Built" }],
  });

  const contested = session.use("bash", { command: "make install" });
  await relay.untilCard(id);
  session.receive([{ type: "user.tool_confirmation", tool_use_id: contested, result: "allow" }]);
  await relay.untilState(id, "working");
  expect(await relay.cards()).toEqual([]);
  session.idle();
  await relay.untilState(id, "idle");
  const items = await relay.items(id);
  expect(items.find(({ text }) => text === "make")).toMatchObject({
    tool: { status: "done", output: "Built" },
  });
  expect(items.filter(({ kind }) => kind === "notice")).toEqual([]);
});

test("a plan refuses changes and ends in a card; a message queues; Stop interrupts", async () => {
  await using bench = await openCloud();
  const { relay } = bench;
  const { id, session } = await bench.begin({ mode: "plan" });
  session.use("bash", { command: "rm -r shed" });
  expect(await session.next()).toMatchObject({
    result: "deny",
    deny_message: expect.stringContaining("plan mode"),
  });
  session.say("# The plan");
  session.idle();
  const plan = await relay.untilCard(id);
  expect(plan).toMatchObject({ kind: "plan", detail: "# The plan" });
  await relay.answer(plan, choose(plan, "implement"));
  expect((await session.next()).type).toBe("user.message");

  await relay.send(id, "The fence too", { delivery: "steer" });
  session.idle();
  expect(await session.next()).toMatchObject({ content: [{ text: "The fence too" }] });

  session.use("bash", { command: "make" });
  await relay.untilCard(id);
  const workers = relay.workers();
  await relay.stop(id);
  expect([await session.next(), await session.next()]).toMatchObject([
    { result: "deny" },
    { type: "user.interrupt" },
  ]);
  await relay.untilState(id, "idle");
  expect(relay.workers()).toEqual(workers);
});

test("after its worker is killed, an answer resumes the same session and shows what was missed", async () => {
  await using bench = await openCloud();
  const { relay, cloud, replies } = bench;
  const { id, session } = await bench.begin();
  session.say("Before");
  session.ask(SHED);
  const card = await relay.untilCard(id);
  for (const { pid } of relay.workers()) process.kill(pid, "SIGKILL");
  await until(() => relay.workers().length === 0, "the worker's end");
  session.say("Meanwhile");

  await relay.answer(card, { text: "Only the door" });
  await until(
    () => JSON.stringify(session.received.at(-1)).includes("Only the door"),
    "the answer as a message",
  );
  session.idle();
  await relay.untilState(id, "idle");
  expect(await replies(id)).toEqual(["Before", "Meanwhile"]);
  expect(cloud.sessions).toHaveLength(1);
});

test("a repository that cannot be cloned, and a refused key, each fail with the remedy", async () => {
  await using bench = await openCloud();
  const { relay } = bench;
  const { id, session } = await bench.begin();
  const cause = { message: "Not found.", repository_url: null, retry_status: { type: "terminal" as const } };
  session.emit({ type: "session.error", error: { type: "repository_not_found_error", ...cause } });
  session.emit({ type: "session.status_terminated" });
  await relay.untilState(id, "failed");
  expect((await relay.items(id)).at(-1)?.text).toContain("Not found. Check the repository");
  await relay.send(id, "Again");
  await until(() => bench.cloud.sessions[1]?.received.length, "a new session");

  await relay.api("PATCH /api/providers/:id", {
    params: { id: "claude-cloud" },
    body: { values: { apiKey: "wrong" } },
  });
  const second = await bench.start();
  await relay.untilState(second, "failed");
  expect((await relay.items(second)).at(-1)?.text).toContain("Check its API key in Settings");
});

test("a change of model or effort is refused once the conversation has begun, and so is an unknown effort", async () => {
  await using bench = await openCloud();
  const { relay } = bench;
  const { id, session } = await bench.begin({ model: "claude-opus-5-5", effort: "high" });
  expect(session.params.agent).toMatchObject({ model: { effort: "high" } });
  const refusal = "Start a new conversation";
  await expect(relay.send(id, "Cheaper", { model: "claude-haiku-5" })).rejects.toThrow(refusal);
  await expect(
    relay.api("PATCH /api/conversations/:id", { params: { id }, body: { effort: "low" } }),
  ).rejects.toThrow(refusal);
  await relay.send(id, "The same", { model: "claude-opus-5-5", effort: "high" });
  session.idle();
  expect(await session.next()).toMatchObject({ content: [{ text: "The same" }] });

  const mistyped = await bench.start({ effort: "hihg" });
  await relay.untilState(mistyped, "failed");
  expect((await relay.items(mistyped)).at(-1)?.text).toStartWith('There is no effort "hihg"');
  await relay.send(mistyped, "Again", { effort: "high" });
  await until(() => bench.cloud.sessions[1]?.received.length, "a session with the mended effort");
});

test("images, PDFs and text go inside the message, and any other attachment is refused", async () => {
  await using bench = await openBench("claude-cloud");
  const pdf = "%PDF-1.4 A shed";
  const refused = { "shed.zip": "PK", "long.txt": "x".repeat(5_000_001) };
  for (const [name, body] of Object.entries(refused)) {
    const attachments = [await bench.upload(name, body)];
    await expect(bench.begin("Look", [], { attachments })).rejects.toThrow(`cannot take ${name}`);
  }

  const attachments = [
    await bench.upload("shed.png", PNG),
    await bench.upload("notes.txt", "Blue paint"),
    await bench.upload("plan.pdf", pdf),
  ];
  await bench.turn("", [], { attachments });
  expect(bench.cloud?.sessions[0]?.received).toMatchObject([
    {
      content: [
        { type: "image", source: { media_type: "image/png" } },
        { type: "document", title: "notes.txt", source: { type: "text", data: "Blue paint" } },
        { type: "document", title: "plan.pdf", source: { type: "base64", data: btoa(pdf) } },
      ],
    },
  ]);
});
