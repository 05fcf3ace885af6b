// Real Claude Code on the scripted model, directing other sessions.
import { expect, test } from "bun:test";
import { openBench } from "../providers/bench.ts";
import { limitReached, withSubscription } from "../providers/subscription.ts";
import { connectAgent } from "../rigs/agent-client.ts";
import { choose } from "../rigs/api-client.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import type { ModelRequest, Step } from "../rigs/model.ts";
import type { RelayOptions } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { callTool, code } from "./rig.ts";

const withSessions = (usual: RelayOptions) => ({
  ...usual,
  config: { ...usual.config, agentSessions: true },
});

function calling(when: string, input: object | ((request: ModelRequest) => object)): Step {
  const build = (request: ModelRequest) => ({
    relay: "this",
    ...(typeof input === "function" ? input(request) : input),
  });
  return { when, tool: { name: "mcp__relay__relay_tool", input: build } };
}

test("it starts three sessions that each review a folder, then sums up what they found", async () => {
  await using bench = await openBench("claude", withSessions);
  const folders = ["api", "app", "docs"];
  await bench.writeFiles(Object.fromEntries(folders.map((folder) => [`${folder}/notes.txt`, folder])));
  const started = ({ history }: ModelRequest, index: number) => {
    const [, session, message_id] =
      [...history.matchAll(/"session":"(.+?)","message_id":"(.+?)"/g)][index] ?? [];
    return { action: "wait", session, message_id };
  };
  const request = "Start three sessions that each review one of these folders, then sum up what they found.";
  await bench.begin(request, [
    ...folders.map((cwd) =>
      calling(request, { action: "create_session", cwd, text: `Review ${cwd}.`, wait_seconds: 0 }),
    ),
    ...folders.map((_, index) => calling(request, (sent) => started(sent, index))),
    { when: request, text: "Three findings." },
    ...folders.map((folder) => ({ when: `Review ${folder}.`, text: `A fault in ${folder}.` })),
  ]);
  const card = await bench.card();
  expect(card.question).toBe("Start a session?");
  await bench.relay.answer(card, choose(card, "allow"));
  while (!(await bench.replies()).includes("Three findings.")) await Bun.sleep(100);

  for (const folder of folders) expect(bench.history()).toContain(`"reply":"A fault in ${folder}."`);
  const { conversations } = await bench.relay.api("GET /api/conversations");
  const parentId = await bench.id();
  expect(
    conversations
      .filter((each) => each.parentId === parentId)
      .map(({ cwd }) => cwd)
      .sort(),
  ).toEqual(folders.map(bench.path));
  expect(await bench.relay.history()).toHaveLength(1);

  await using other = await connectAgent(bench.relay);
  const mistyped = await callTool(other, "create_session", {
    text: "Hi",
    provider: "claude",
    model: "sonet",
  });
  expect(mistyped).toMatchObject(code("UNKNOWN_MODEL"));
  expect(mistyped.suggestions[0]).toBe("sonnet");
  expect(await bench.relay.cards()).toEqual([]);
}, 150_000);

test.if(FULL_RUN)(
  "a running Claude gets the tool when it is switched on, and its task's output can be read",
  async () => {
    await using bench = await openBench("claude", undefined, { mode: "autopilot" });
    await bench.turn("Hello", []);
    expect(bench.model.requests.at(-1)?.tools).not.toContain("mcp__relay__relay_tool");
    await bench.relay.api("PATCH /api/settings", { body: { agentSessions: true } });
    await until(async () => {
      await bench.turn("And now?", []);
      return bench.model.requests.at(-1)?.tools.includes("mcp__relay__relay_tool");
    });

    const input = {
      command: "echo 12 pass; echo 1 fail; echo API_KEY=abcdefghijklmnop",
      run_in_background: true,
    };
    await bench.turn("Run the tests", [{ tool: { name: "Bash", input } }]);
    await bench.finishedTask();
    await using other = await connectAgent(bench.relay);
    const task_id = (await bench.items()).find(({ kind }) => kind === "task")?.id;
    const output = await callTool(other, "read_task_output", { session: await bench.id(), task_id });
    expect(output).toMatchObject({ status: "done", exitCode: 0, tests: { passed: 12, failed: 1 } });
    expect(output.tail).toContain("API_KEY=[secret]");
  },
);

test.if(FULL_RUN)("usage tells how much of the plan is left, and nothing of the account", async () => {
  await using bench = await openBench("claude", (_usual, url) => withSessions(withSubscription(url)));
  const reset = Math.floor(Date.now() / 1000) + 3600;
  await bench.begin("Paint the shed", [limitReached(reset)]);
  await until(async () => (await bench.relay.conversation(await bench.id())).pausedUntil);
  await using other = await connectAgent(bench.relay);
  const meter = {
    label: "5 hours",
    unit: "percent",
    used: 100,
    allowance: 100,
    remaining: 0,
    utilization: 1,
  };
  expect((await callTool(other, "usage")).providers).toMatchObject([
    {
      provider: "claude",
      status: "paused",
      meters: [{ ...meter, resetAt: new Date(reset * 1000).toISOString() }],
    },
  ]);
});
