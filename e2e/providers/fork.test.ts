// What each real agent's model is sent after a fork or an undo. Claude's basics always run; `test:full` runs all.
import { describe, expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { harnessOn } from "../guarded/rig.ts";
import { linkHarness, withAgents } from "../rigs/agents.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import type { Step } from "../rigs/model.ts";
import { until } from "../rigs/until.ts";
import { type Bench, openBench } from "./bench.ts";
import { rows } from "./rows.ts";

const LIMIT_MS = 180_000;
const FORKS_ITSELF = ["claude", "claude-api", "deepseek", "codex", "copilot", "openai", "grok", "harness"];
const ACCOUNT = "This is a shortened record";
const AFRESH = expect.stringContaining("starts afresh, with a shortened account");

/** Plays a turn whose message and reply hold `name`, and gives the message's id. */
async function say(bench: Bench, name: string, ...steps: Step[]): Promise<string> {
  await bench.turn(`ASKED_${name}`, [...steps, { text: `REPLIED_${name}` }]);
  return messageId(bench, name);
}

async function messageId(bench: Bench, name: string): Promise<string> {
  return (await bench.items()).find(({ text }) => text === `ASKED_${name}`).id;
}

/** The model's last request holds the messages and replies of these turns, then the message `last`, and no others. */
function expectSent(bench: Bench, turns: string[], last: string): void {
  const marks = new Set(bench.history().match(/(ASKED|REPLIED)_[a-z]+/g));
  const earlier = turns.flatMap((name) => [`ASKED_${name}`, `REPLIED_${name}`]);
  expect([...marks].sort()).toEqual([...earlier, `ASKED_${last}`].sort());
}

/** Apart from the relay's own, which says where a fork came from. */
async function notices(bench: Bench): Promise<string[]> {
  return (await bench.notices()).filter((text) => !/^(Forked|Continued) from/.test(text));
}

async function fork(bench: Bench, more: object = {}): Promise<string> {
  const body = { id: crypto.randomUUID(), ...more };
  await bench.relay.api("POST /api/conversations/:id/fork", { params: { id: await bench.id() }, body });
  bench.switchTo(body.id);
  return body.id;
}

async function undo(bench: Bench, messageId: string): Promise<string> {
  const body = { id: crypto.randomUUID(), messageId, files: false, history: true };
  await bench.relay.api("POST /api/conversations/:id/undo", { params: { id: await bench.id() }, body });
  return body.id;
}

async function endWorkers({ relay }: Bench): Promise<void> {
  for (const { pid } of relay.workers()) process.kill(pid, "SIGTERM");
  await until(() => relay.workers().length === 0, "the workers' end");
}

async function commitFolder(bench: Bench): Promise<void> {
  await bench.writeFiles({ "a.txt": "apple" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]]) bench.git(...args);
}

async function openHarness(env?: Record<string, string>): Promise<Bench> {
  const bench = await openBench(
    "claude",
    (usual, url) => ({ ...usual, agents: undefined, config: { providers: harnessOn(url, env) } }),
    { provider: "harness" },
  );
  linkHarness(bench.relay.home);
  return bench;
}

describe.each([...rows.map(({ id }) => id), "harness"])("%s", (id) => {
  const row = rows.find((each) => each.id === id);
  const forksItself = FORKS_ITSELF.includes(id);

  function scenario(name: string, applies: boolean, run: (bench: Bench) => Promise<void>) {
    if (!applies || !(id === "claude" || FULL_RUN)) return;
    test(
      name,
      async () => {
        await using bench = await (row ? openBench(id) : openHarness());
        await run(bench);
      },
      LIMIT_MS,
    );
  }

  async function expectUsualWay(bench: Bench) {
    expect(bench.history().includes(ACCOUNT)).toBe(!forksItself);
    expect(await notices(bench)).toEqual(forksItself ? [] : [AFRESH]);
  }

  scenario(
    "a fork and an undo forget the later turn, and undoing the undo remembers it",
    true,
    async (bench) => {
      const source = await bench.id();
      await say(bench, "one");
      await say(bench, "two");
      const third = await say(bench, "three");
      await bench.relay.restart();

      await fork(bench, { messageId: third });
      await say(bench, "forked");
      expectSent(bench, ["one", "two"], "forked");
      await expectUsualWay(bench);

      bench.switchTo(source);
      await say(bench, "source");
      expectSent(bench, ["one", "two", "three"], "source");
      const undone = await undo(bench, third);
      await say(bench, "undone");
      expectSent(bench, ["one", "two"], "undone");
      await expectUsualWay(bench);

      await undo(bench, undone);
      await say(bench, "redone");
      expectSent(bench, ["one", "two", "three", "source"], "redone");
      expect(bench.history()).not.toContain(ACCOUNT);
    },
  );

  scenario("steers, denials and forks of forks keep their place", FULL_RUN && forksItself, async (bench) => {
    const rest = Promise.withResolvers<void>();
    // Codex drops the reply that a steer breaks into.
    await bench.begin("ASKED_one", [
      { text: "Working now", hold: rest.promise },
      { text: "REPLIED_one REPLIED_steer" },
    ]);
    await bench.relay.send(await bench.id(), "ASKED_steer", { delivery: "steer" });
    await bench.expectSoon(
      async () => (await bench.statusOf(await messageId(bench, "steer"))) === "steered",
      "the steer's delivery",
    );
    rest.resolve();
    await bench.idle();
    // The denial's reason may break into a request, whose reply is then dropped.
    const denied = row && [{ tool: row.run("touch denied") }, { when: "Not that", text: "REPLIED_two" }];
    await bench.begin("ASKED_two", denied ?? [{ text: "REPLIED_two" }]);
    if (row) await bench.relay.answer(await bench.card(), { choices: ["Deny"], text: "Not that" });
    await bench.idle();

    await fork(bench, { messageId: await say(bench, "three") });
    await say(bench, "four");
    await fork(bench, { messageId: await say(bench, "five") });
    await say(bench, "six");
    expectSent(bench, ["one", "steer", "two", "four"], "six");
    await expectUsualWay(bench);

    await undo(bench, await messageId(bench, "two"));
    await say(bench, "seven");
    expectSent(bench, ["one", "steer"], "seven");
    await expectUsualWay(bench);
  });

  scenario("a stopped turn is told in an account, after the fork", FULL_RUN && forksItself, async (bench) => {
    await say(bench, "one");
    await bench.begin("ASKED_two", [{ text: "REPLIED_two now", hold: Promise.withResolvers().promise }]);
    await bench.expectSoon(async () => (await bench.replies()).includes("REPLIED_two"), "the first word");
    await bench.relay.stop(await bench.id());
    await bench.idle();
    await undo(bench, await say(bench, "three"));
    await say(bench, "four");
    expectSent(bench, ["one", "two"], "four");
    expect(bench.history().split(ACCOUNT)[1]).toMatch(/^(?!.*ASKED_one).*ASKED_two/s);
    expect(await notices(bench)).toEqual(["Stopped."]);
  });

  scenario(
    "a compaction brings no later turn into a fork",
    FULL_RUN && forksItself && !!row,
    async (bench) => {
      await say(bench, "one");
      const second = await say(bench, "two");
      const summary = `<summary>REPLIED_summary. ${"The owner asked two things. ".repeat(60)}</summary>`;
      await bench.turn("/compact", [{ text: summary }]);
      await say(bench, "three");
      const fourth = await say(bench, "four");
      const source = await bench.id();

      await fork(bench, { messageId: second });
      await say(bench, "early");
      expectSent(bench, ["one"], "early");
      expect(bench.history().includes(ACCOUNT)).toBe(id === "grok");

      bench.switchTo(source);
      await fork(bench, { messageId: fourth });
      await say(bench, "late");
      expect(bench.history()).toContain("REPLIED_three");
      expect(bench.history()).not.toMatch(new RegExp(`REPLIED_one|_four|${ACCOUNT}`));
      // Its commands are there at once.
      await bench.turn("/compact", [{ text: summary }]);
    },
  );

  scenario(
    "a fork needs neither the folder nor the worker that it came from",
    FULL_RUN && forksItself,
    async (bench) => {
      await commitFolder(bench);
      const first = await fork(bench, { worktree: true });
      await say(bench, "one");
      await fork(bench, { worktree: true });
      const second = await say(bench, "two");
      await endWorkers(bench);
      rmSync((await bench.relay.conversation(first)).cwd, { recursive: true });
      await undo(bench, second);
      await say(bench, "three");
      await endWorkers(bench);
      await say(bench, "four");
      expectSent(bench, ["one", "three"], "four");
      await expectUsualWay(bench);
    },
  );

  if (!row || row.remote) return;

  scenario("a fork into a worktree works there, under the same settings", FULL_RUN, async (bench) => {
    await commitFolder(bench);
    await say(bench, "one");
    const forked = await fork(bench, { messageId: await say(bench, "two"), worktree: true });
    await say(bench, "three");
    expectSent(bench, ["one"], "three");
    expect(bench.history().includes("You now work in")).toBe(forksItself);
    await expectUsualWay(bench);

    const { cwd } = await bench.relay.conversation(forked);
    const edits = ["b.txt", ".notes"].map((name) => ({ tool: row.write(join(cwd, name), "new") }));
    const cards = await bench.play("allow", [...edits, { tool: row.run("touch made") }]);
    expect(JSON.stringify(cards)).not.toContain("b.txt");
    expect(JSON.stringify(cards)).toContain(".notes");
    expect([existsSync(join(cwd, "made")), bench.exists("made")]).toEqual([true, false]);
    if (!row.askUser) return;
    await bench.begin("Ask me", [{ tool: row.askUser({ questions: [{ question: "Paint the shed?" }] }) }]);
    expect(await bench.card()).toMatchObject({ conversationId: forked, question: "Paint the shed?" });
  });
});

test(
  "another provider goes on from an account, and says so",
  async () => {
    await using bench = await openBench("claude", (_, url) => withAgents(url, "claude", "codex"));
    await say(bench, "one");
    await fork(bench, { provider: "codex" });
    await say(bench, "two");
    expect(bench.model.requests.at(-1)?.path).toEndWith("/responses");
    expectSent(bench, ["one"], "two");
    expect(await notices(bench)).toEqual([AFRESH]);
  },
  LIMIT_MS,
);

test.if(FULL_RUN)("the harness goes on from an account once it has shortened its history", async () => {
  await using bench = await openHarness({ HARNESS_CONTEXT_TOKENS: "16000" });
  await say(bench, "one");
  const second = await say(bench, "two");
  for (const word of ["many ", "more "]) await bench.turn(word.repeat(4000), []);
  expect(await notices(bench)).toContain("The history was shortened to fit the model's context.");
  await undo(bench, second);
  await say(bench, "three");
  expectSent(bench, ["one"], "three");
  expect(await notices(bench)).toEqual([AFRESH]);
});

test.if(FULL_RUN).each(["claude", "copilot"])(
  "%s's own fork of a guarded conversation is guarded",
  async (id) => {
    await using bench = await openBench(id, undefined, { guarded: true });
    await say(bench, "one");
    await fork(bench, { messageId: await say(bench, "two") });
    await say(bench, "three");
    expectSent(bench, ["one"], "three");
    expect(await notices(bench)).toEqual([]);
    expect(bench.model.requests.at(-1)?.tools).toEqual(bench.model.requests[0]?.tools);
  },
  LIMIT_MS,
);

test.if(FULL_RUN).each([
  ["claude", ".claude/projects"],
  ["codex", ".codex/sessions"],
  ["copilot", ".copilot/session-state"],
  ["grok", ".grok/sessions"],
])(
  "%s goes on from an account when its own history is gone",
  async (id, histories) => {
    await using bench = await openBench(id);
    await say(bench, "one");
    await undo(bench, await say(bench, "two"));
    await bench.expectSoon(async () => bench.relay.workers().length === 0, "the worker's end");
    rmSync(join(bench.relay.userHome, histories), { recursive: true });
    await say(bench, "three");
    expectSent(bench, ["one"], "three");
    expect(await notices(bench)).toEqual([AFRESH]);
  },
  LIMIT_MS,
);
