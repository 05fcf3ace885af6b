// A project's rules, through a real relay and worker.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";

let rig: PuppetRelay;
let relay: PuppetRelay["relay"];
let projects = 0;

beforeAll(async () => {
  rig = await startPuppetRelay({ steers: true });
  ({ relay } = rig);
});
afterAll(() => rig.close());

function newProject() {
  const cwd = join(relay.userHome, `shop${++projects}`);
  mkdirSync(join(cwd, "src"), { recursive: true });
  return cwd;
}

/** A running turn. `ask` gives the agent's answer, or the card if there is one. */
async function begin(cwd = newProject(), mode = "agent") {
  const { id, turn } = await rig.begin("Go", { cwd, mode });
  const cards = async () => (await relay.cards()).filter(({ conversationId }) => conversationId === id);

  async function ask(call) {
    const known = (await cards()).map((card) => card.id);
    let answer: string | undefined;
    const asked = typeof call === "string" ? turn.askToRun(call) : turn.askPermission(call);
    void asked.then((given) => {
      answer = given;
    });
    const found = await until(async () => answer ?? (await cards()).find((card) => !known.includes(card.id)));
    return typeof found === "string" ? found : { ...found, asked };
  }
  const rules = async () => (await relay.api("GET /api/rules", { query: { project: cwd } })).rules;
  return { id, turn, cwd, cards, ask, rules };
}

const offer = (card) => card.choices.find(({ effect }) => effect === "allow_project");
const marked = ({ marks, detail }) => marks?.map((span) => detail.slice(...span));
const git = (cwd, ...args) =>
  Bun.spawnSync(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
    cwd,
    env: relay.env,
  });

test("Always allow stores the rule, settles the cards that it covers, and holds in the project's worktrees", async () => {
  const cwd = newProject();
  git(cwd, "init");
  git(cwd, "commit", "--allow-empty", "-m", "First");
  git(cwd, "worktree", "add", `${cwd}-tree`);
  const [main, tree, other] = [await begin(join(cwd, "src")), await begin(`${cwd}-tree`), await begin()];
  const first = await main.ask("bun test cart");
  const second = await tree.ask("bun test 2>&1 | tail -5");
  const third = await tree.ask("bun test && bun run lint");
  const elsewhere = await other.ask("bun test cart");
  expect(offer(first)).toMatchObject({
    label: `Always allow bun test * in ${basename(cwd)}`,
    rule: "bun test *",
  });

  await relay.answer(first, choose(first, "allow_project"));
  expect((await relay.cards()).map(({ id }) => id)).toEqual([third.id, elsewhere.id]);
  expect([await first.asked, await second.asked, await tree.ask(`cd ${cwd}/src && bun test`)]).toEqual([
    "allow",
    "allow",
    "allow",
  ]);
  expect(await relay.api("GET /api/cards/:id", { params: second })).toMatchObject({
    answer: "Allowed by the rule bun test *",
    answeredBy: "Test script",
  });
  const [partly] = await tree.cards();
  expect([marked(partly), offer(partly).label]).toEqual([["bun run lint"], offer(third).label]);
  expect(await main.rules()).toMatchObject([
    { project: cwd, pattern: "bun test *", effect: "allow", uses: 2 },
  ]);
  await until(
    async () =>
      (await relay.items(tree.id)).filter(({ tool }) => tool?.allowedBy?.[0] === "bun test *").length === 2,
  );
  expect(readdirSync(cwd).sort()).toEqual([".git", "src"]);

  await relay.restart();
  expect(await main.ask("bun test")).toBe("allow");
  await relay.api("DELETE /api/rules/:id", { params: (await main.rules())[0] });
  expect((await main.ask("bun test")).kind).toBe("approval");
});

test("the card marks what needs the owner, and offers a rule only if one would cover it", async () => {
  const { cwd, ask, turn } = await begin();
  await relay.addRule("bun test *", "allow", cwd);
  symlinkSync("/etc", join(cwd, "out"));

  const chain = await ask("bun test && git add -A && git push | tail");
  expect([marked(chain), offer(chain).rule]).toEqual([["git add -A", "git push"], "git add *\ngit push"]);
  for (const [command, mark, note] of [
    ["bun test > out.txt", "> out.txt", "redirection"],
    ["bun test $(whoami)", "$(whoami)", "substitution"],
    ["CI=1 bun test", "CI=1", "assignment"],
    ["cd out && bun test", "cd out", "may leave the project"],
  ]) {
    const card = await ask(command);
    expect([marked(card), card.note, offer(card)]).toEqual([
      [mark],
      expect.stringContaining(note),
      undefined,
    ]);
  }
  for (const more of [{ cwd: "/etc" }, { env: { PATH: "/tmp" } }])
    expect(offer(await ask({ kind: "execute", rawInput: { command: "bun test", ...more } }))).toBeUndefined();

  // An agent that can only be allowed for good would remember more than the rule says.
  const options = [{ optionId: "always", name: "Always", kind: "allow_always" }];
  const toolCall = { toolCallId: "1", kind: "execute", rawInput: { command: "bun test lasting" } };
  void turn.request("session/request_permission", { toolCall, options });
  await until(async () => (await relay.cards()).some(({ detail }) => detail === "bun test lasting"));
});

test("an edited rule is stored in place of the offer, and one that cannot be read leaves the card open", async () => {
  const { ask, rules } = await begin();
  const card = await ask("bun test cart");
  const send = (effect, rule) =>
    relay.request("POST", `/api/cards/${card.id}/answer`, {
      id: crypto.randomUUID(),
      ...choose(card, effect),
      rule,
    });
  for (const [effect, rule] of [
    ["allow_project", "bun test; rm *"],
    ["allow_project", " "],
    ["allow", "bun *"],
  ])
    expect((await send(effect, rule)).status).toBe(422);
  expect(await rules()).toEqual([]);

  expect((await send("allow_project", " bun  test cart ")).body.answer).toStartWith(
    "Always allow bun test cart in",
  );
  expect([await card.asked, await ask("bun test cart")]).toEqual(["allow", "allow"]);
  expect((await ask("bun test basket")).kind).toBe("approval");
});

test("rules cover an MCP tool by name and a fetch by host", async () => {
  const { ask, rules } = await begin();
  const fetching = (url) => ({ kind: "fetch", title: "Fetch", rawInput: { url } });
  const calling = (name, term) => ({ kind: "other", title: `mcp__docs__${name}`, rawInput: { term } });
  for (const call of [fetching("https://bun.example/docs"), calling("find", "a")]) {
    const card = await ask(call);
    await relay.answer(card, choose(card, "allow_project"));
  }
  expect((await rules()).map(({ pattern }) => pattern)).toEqual(["host:bun.example", "tool:docs/find"]);
  expect([await ask(fetching("https://BUN.example/blog")), await ask(calling("find", "b"))]).toEqual([
    "allow",
    "allow",
  ]);
  for (const call of [fetching("https://bun.example@evil.example/"), calling("delete", "a")])
    expect((await ask(call)).kind).toBe("approval");
});

test("an allow rule holds in agent mode only", async () => {
  const cwd = newProject();
  await relay.addRule("ls *", "allow", cwd);
  for (const mode of ["ask", "plan"]) {
    const card = await (await begin(cwd, mode)).ask("ls src");
    expect([card.kind, offer(card)]).toEqual(["approval", undefined]);
  }
});

test("a deny rule outranks an open card, a grant, an allow rule and autopilot, and the model is told why", async () => {
  const { id, cwd, ask, rules } = await begin();
  const granted = await ask("git push");
  await relay.answer(granted, choose(granted, "allow_conversation"));
  const doubtful = await ask("git $verb");
  await relay.answer(doubtful, choose(doubtful, "allow_conversation"));
  const open = await ask("git push origin");
  const onAutopilot = await begin(join(cwd, "src"), "autopilot");
  expect(await onAutopilot.ask("git push")).toBe("allow");

  await relay.addRule("git push *", "deny", cwd);
  await relay.addRule("git *", "allow", cwd);
  expect(await open.asked).toBe("deny");
  expect((await rig.puppet.nextTurn()).text).toContain(
    "standing rule for this project, which denies: git push *",
  );
  expect([await ask("git push"), await ask("git fetch")]).toEqual(["deny", "allow"]);
  await rig.puppet.nextTurn();
  expect([await onAutopilot.ask("make all"), await onAutopilot.ask("sh -c 'git push'")]).toEqual([
    "allow",
    "deny",
  ]);
  await rig.puppet.nextTurn();
  expect((await onAutopilot.ask("git $verb")).note).toBe("It may run what a rule denies: git push *");
  expect((await ask("git $verb")).choices.map(({ effect }) => effect)).toEqual(["allow", "deny"]);

  expect(await rules()).toMatchObject([
    { effect: "deny", uses: 3 },
    { effect: "allow", uses: 1 },
  ]);
  expect((await relay.items(id)).find(({ tool }) => tool?.deniedBy).tool).toMatchObject({
    status: "denied",
    deniedBy: "git push *",
  });
});

test("adding a rule twice changes nothing, editing one settles cards, and bad input names its remedy", async () => {
  const { cwd, ask, rules } = await begin();
  const body = { id: crypto.randomUUID(), project: `${cwd}/`, pattern: "make lint", effect: "allow" };
  const post = (changes = {}) => relay.request("POST", "/api/rules", { ...body, ...changes });
  expect((await post()).body).toMatchObject({ id: body.id, project: cwd, uses: 0 });
  expect((await post({ pattern: "make *" })).status).toBe(409);
  for (const bad of [{ pattern: "*" }, { project: "shop" }, { project: `${cwd}/gone` }, { effect: "ask" }])
    expect((await post({ ...bad, id: crypto.randomUUID() })).status).toBe(422);

  const card = await ask("make test");
  await relay.api("PATCH /api/rules/:id", { params: body, body: { pattern: "make test *" } });
  expect(await card.asked).toBe("allow");
  await relay.api("DELETE /api/rules/:id", { params: body });
  expect((await post()).status).toBe(200);
  expect(await rules()).toEqual([]);
});

test("an agent with no sandbox is offered none, and asks as usual in a project that has chosen one", async () => {
  const { id, cwd, ask } = await begin();
  expect((await ask("make")).choices.map(({ effect }) => effect)).not.toContain("allow_sandbox");
  await relay.setCommands("sandbox", cwd);
  expect((await ask("make all")).kind).toBe("approval");
  expect(await rig.texts(id, "notice")).toEqual([
    expect.stringMatching(/commands ask as usual.*has no sandbox/),
  ]);
});
