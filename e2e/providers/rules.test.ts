// Rules and changes of mode, with real agents. `test:full` runs each scenario for every provider.
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { FULL_RUN } from "../rigs/full-run.ts";
import { ROOT } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { type Bench, openBench } from "./bench.ts";
import { bugFix, layOutShop } from "./bug-fix.ts";
import { ownSettings } from "./own-settings.ts";
import { claude, rows } from "./rows.ts";

const LIMIT_MS = 180_000;
const MCP_STAND_IN = join(ROOT, "e2e", "guarded", "mcp-stand-in.ts");

test.if(FULL_RUN)(
  "a bug fix of 30 commands costs Claude one card for each kind of command, and none the second time",
  async () => {
    await using bench = await openBench("claude");
    await layOutShop(bench);
    const steps = bugFix(bench);
    expect(steps.filter(({ tool }) => tool.name === "Bash")).toHaveLength(30);
    const cards = await bench.play("allow_project", steps);
    const kinds = ["bun test *", "bun run lint *", "mkdir *", "bun run build *", "git add *", "git commit *"];
    expect(cards.map(({ choices }) => choices.find(({ rule }) => rule).rule)).toEqual(kinds);

    bench.nextConversation();
    bench.git("reset", "--hard", "HEAD~2");
    expect(await bench.play("deny", steps)).toEqual([]);
    expect(bench.git("log", "--format=%s")).toBe("Note the fix\nCount whole cents\nFirst\n");
    const ruled = (await bench.items()).filter(({ tool }) => tool?.allowedBy);
    expect(ruled.at(-1).tool).toMatchObject({ allowedBy: ["bun test *"], status: "done" });
    expect(bench.exists(".claude/settings.local.json")).toBe(false);
  },
  LIMIT_MS,
);

test("a deny rule leaves Claude's harmless commands unasked, and holds though its hooks are turned off", async () => {
  await using bench = await openBench("claude");
  await layOutShop(bench);
  await bench.relay.addRule("git log *", "deny");
  const steps = ["git status", "git log"].map((command) => ({ tool: claude.run(command) }));
  expect(await bench.play("deny", steps)).toEqual([]);
  expect(await bench.toolStatuses()).toEqual(["done", "denied"]);

  bench.nextConversation();
  await bench.writeFiles({ "~/.claude/settings.json": '{"disableAllHooks": true}' });
  await bench.play("deny", steps, { mode: "autopilot" });
  expect(await bench.toolStatuses()).toEqual(["done", "denied"]);
});

describe.each(rows.map((row) => [row.id, row] as const))("%s", (id, row) => {
  function scenario(name: string, usually: string[], run: (bench: Bench) => Promise<void>, applies = true) {
    if (!applies || !(usually.includes(id) || FULL_RUN)) return;
    test(
      name,
      async () => {
        await using bench = await openBench(id);
        bench.git("init");
        await run(bench);
      },
      LIMIT_MS,
    );
  }

  const allowEverything = (bench: Bench) =>
    bench.writeFiles(
      Object.fromEntries(Object.entries(row.allowAll).filter(([path]) => path.startsWith("~/"))),
    );
  const projectOf = async (bench: Bench) => (await bench.relay.conversation(await bench.id())).cwd;

  scenario("one rule covers a second command, and the transcript says so", ["codex"], async (bench) => {
    const steps = ["touch one", "touch two 2>&1 | tail -1"].map((command) => ({ tool: row.run(command) }));
    expect(await bench.play("allow_project", steps)).toHaveLength(1);
    expect(bench.exists("two")).toBe(true);
    const ruled = (await bench.items()).filter(({ tool }) => tool?.allowedBy);
    expect(ruled.map(({ tool }) => tool)).toMatchObject([{ allowedBy: ["touch *"], status: "done" }]);
  });

  scenario(
    "a deny rule holds on autopilot over the agent's own allow rules, and the model is told why",
    ["claude"],
    async (bench) => {
      await allowEverything(bench);
      await bench.relay.addRule("cp *", "deny", await projectOf(bench));
      await bench.writeFiles({ a: "" });
      const steps = ["touch fine", "cp a b"].map((command) => ({ tool: row.run(command) }));
      expect(await bench.play("allow", steps, { mode: "autopilot" })).toEqual([]);
      expect(["fine", "b"].filter(bench.exists)).toEqual(["fine"]);
      expect(bench.history()).toContain("which denies: cp *");
    },
  );

  scenario(
    "a stricter mode holds for the running turn, though the agent's own settings allow everything",
    ["claude"],
    async (bench) => {
      await allowEverything(bench);
      const waiting = row.run("touch begun; until test -e go; do sleep 0.05; done");
      // An agent that is started again may have been sent the next step already, so that is there twice.
      const next = { tool: row.run("cp go late") };
      await bench.begin("Go", [{ tool: waiting }, next, next], { mode: "autopilot" });
      await bench.expectSoon(async () => bench.exists("begun"), "the command");
      const { turn } = await bench.relay.setMode(await bench.id(), "ask");
      await until(() => bench.relay.query("SELECT 1 FROM worker_commands").length === 0);
      await bench.writeFiles({ go: "" });

      expect((await bench.card()).detail).toBe("cp go late");
      expect(bench.exists("late")).toBe(false);
      expect((await bench.toolStatuses())[0]).toBe("done");
      expect((await bench.relay.setMode(await bench.id(), "autopilot")).turn.id).toBe(turn.id);
      await bench.idle();
      expect(bench.exists("late")).toBe(true);
    },
  );

  const server = ownSettings[id]?.server;
  scenario(
    "an MCP tool has the same name in a rule for every agent",
    ["claude"],
    async (bench) => {
      await bench.writeFiles(server.files(process.execPath, [MCP_STAND_IN, MCP_STAND_IN]));
      await bench.relay.addRule("tool:docs/lookup", "deny");
      await bench.play("allow", [{ tool: server.call }], { mode: "autopilot" });
      expect(await bench.relay.rules()).toMatchObject([{ uses: 1 }]);
    },
    server !== undefined,
  );
});
