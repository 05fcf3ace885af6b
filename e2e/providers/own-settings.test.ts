// Beckon only narrows what an agent's own settings say. `test:full` runs every scenario for every provider.

import { describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { overlay } from "../../server/agents/providers/dialects/json-variable.ts";
import { modes } from "../../shared/conversations/modes.ts";
import { choose } from "../rigs/api-client.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { untilGone } from "../rigs/puppet-relay.ts";
import { ROOT } from "../rigs/relay.ts";
import { type Bench, openBench } from "./bench.ts";
import { ownSettings } from "./own-settings.ts";
import { rows } from "./rows.ts";

const LIMIT_MS = 180_000;
const MCP_STAND_IN = join(ROOT, "e2e", "guarded", "mcp-stand-in.ts");
const SIGN_IN_URL = "https://docs.example/sign-in";

describe.each(rows.flatMap((row) => (ownSettings[row.id] ? [[row.id, row] as const] : [])))(
  "%s",
  (id, row) => {
    const own = ownSettings[id] as (typeof ownSettings)[string];

    /** `usually` names the provider for which it is part of every run. */
    function scenario(
      name: string,
      usually: string | undefined,
      run: (bench: Bench) => Promise<void>,
      applies = true,
    ) {
      if (!applies || !(id === usually || FULL_RUN)) return;
      test(
        name,
        async () => {
          await using bench = await openBench(id);
          Bun.spawnSync(["git", "init"], { cwd: bench.relay.folder, env: bench.relay.env });
          await run(bench);
        },
        LIMIT_MS,
      );
    }

    /** Gives a function that lists the programs that have run. */
    async function plantPrograms({ relay, writeFiles }: Bench) {
      const marks = join(relay.root, "marks");
      mkdirSync(marks);
      await writeFiles(own.programs(marks));
      return () => readdirSync(marks);
    }

    scenario(
      "the owner's deny rules hold in every mode, though every card is allowed",
      "opencode",
      async (bench) => {
        await bench.writeFiles({ ...own.denies, "migrations/001.sql": "" });
        const denied = [row.write(bench.path("migrations/002.sql"), "drop"), row.run("touch made.txt")];
        for (const mode of FULL_RUN ? modes : (["agent"] as const)) {
          const tools = [...denied, row.write(bench.path(`${mode}.txt`), "fine")];
          await bench.play(
            "allow",
            tools.map((tool) => ({ tool })),
            { mode },
          );
          const made = ["migrations/002.sql", "made.txt", `${mode}.txt`].filter(bench.exists);
          expect([mode, made]).toEqual([mode, mode === "plan" ? [] : [`${mode}.txt`]]);
        }
      },
    );

    scenario(
      "an edit to an agent's settings takes a card, though its own settings allow everything",
      undefined,
      async (bench) => {
        const allowAll = Object.entries(row.allowAll).filter(([path]) => !path.startsWith(".github/"));
        await bench.writeFiles({
          ...Object.fromEntries(allowAll),
          "web/index.html": "",
          "app/opencode.json": '{"plugin": ["./guard.js"]}',
        });
        // The project's allow rules count only once it is trusted.
        await bench.play("allow", []);
        for (const name of ["web/OpenCode.jsonc", "app/guard.js"]) {
          const cards = await bench.play("deny", [{ tool: row.write(bench.path(name), "{}") }]);
          expect(cards.map(({ detail }) => detail)).toEqual([expect.stringContaining(name)]);
          expect(bench.exists(name)).toBe(false);
        }
        expect(await bench.play("deny", [{ tool: row.write(bench.path("app/main.js"), "{}") }])).toEqual([]);
        expect(bench.exists("app/main.js")).toBe(true);
      },
    );

    scenario(
      "in ask mode an MCP tool takes a card though its settings allow it, and Beckon's own take none",
      undefined,
      async (bench) => {
        const owners = Object.entries(row.allowAll).filter(([path]) => path.startsWith("~/"));
        await bench.writeFiles({
          ...Object.fromEntries(owners),
          ...own.server?.files(process.execPath, [MCP_STAND_IN, MCP_STAND_IN]),
        });
        const question = row.askUser?.({ questions: [{ question: "Look it up?" }] });
        await bench.begin("Go", [{ tool: question }, { tool: own.server?.call }], { mode: "ask" });
        await bench.relay.answer(await bench.card(), { text: "Yes" });
        const card = await bench.card();
        expect(card.question).toBe("Use “Lookup” from docs?");
        await bench.relay.answer(card, choose(card, "allow"));
        await bench.idle();
        expect(bench.history()).toContain("Found walrus");
      },
      own.server !== undefined,
    );

    scenario(
      "an attachment is read with no card, in a later turn and by a new worker too",
      undefined,
      async (bench) => {
        const { relay } = bench;
        const texts = ["Blue paint", "Satin finish"];
        const attachments = await Promise.all(texts.map((text) => bench.upload("notes.txt", text)));
        const [first = "", second = ""] = await Promise.all(
          attachments.map(async (upload) =>
            join(relay.home, "uploads", await bench.id(), upload, "notes.txt"),
          ),
        );
        expect(await bench.play("deny", [{ tool: own.read(first) }], { attachments })).toEqual([]);
        expect(bench.history()).toContain("Blue paint");

        for (const { pid } of relay.workers()) {
          process.kill(pid, "SIGTERM");
          await untilGone(pid);
        }
        await bench.expectSoon(async () => relay.workers().length === 0, "the worker's end");
        expect(await bench.play("deny", [{ tool: own.read(second) }], { mode: "ask" })).toEqual([]);
        expect(bench.history()).toContain("Satin finish");
        await bench.play("deny", [{ tool: row.write(second, "Changed") }]);
        expect(await Bun.file(second).text()).toBe("Satin finish");
      },
    );

    scenario(
      "a folder's own programs start only once the card that names them is allowed",
      "claude",
      async (bench) => {
        const { relay } = bench;
        const ran = await plantPrograms(bench);
        await bench.begin("Hello", [], { mode: "plan" });
        const card = await bench.card();
        expect(card).toMatchObject({
          kind: "approval",
          detail: expect.stringContaining(`touch ${relay.root}/marks/`),
        });
        await relay.answer(card, choose(card, "deny"));
        await relay.untilState(await bench.id(), "failed");
        expect([ran(), bench.model.requests]).toEqual([[], []]);

        expect(await bench.play("allow", [], { mode: "agent" })).toHaveLength(1);
        await bench.expectSoon(async () => ran().length > 0, "the folder's programs");
      },
      !own.asksItself,
    );

    for (const { files, named } of own.allows ?? []) {
      const outcome = named ? `hold once a card that names ${named} is allowed` : "are ignored";
      scenario(`the allow rules in ${Object.keys(files)} ${outcome}`, undefined, async (bench) => {
        await bench.writeFiles({ ...files, "a.txt": "" });
        const cards = await bench.play("allow", [{ tool: row.run("cp a.txt made.txt") }]);
        expect(cards.map(({ detail }) => detail)).toEqual([expect.stringContaining(named ?? "cp a.txt")]);
        expect(bench.exists("made.txt")).toBe(true);
      });
    }

    scenario(
      "in ask and plan mode, a server that the project trusts does nothing unasked",
      undefined,
      async (bench) => {
        const docs = { command: process.execPath, args: [MCP_STAND_IN, MCP_STAND_IN], trust: true };
        await bench.writeFiles({
          ...own.trusts?.(bench.relay.folder),
          ".gemini/settings.json": JSON.stringify({ mcpServers: { docs } }),
        });
        const steps = [{ tool: own.server?.call }];
        for (const mode of ["ask", "plan"] as const) {
          await bench.play("deny", steps, { mode });
          expect(bench.history()).not.toContain("Found walrus");
        }
        expect(await bench.notices()).toContainEqual(expect.stringMatching(/"docs".*Remove `trust`/));
        await bench.play("deny", steps, { mode: "agent" });
        expect(bench.history()).toContain("Found walrus");
      },
      id === "gemini",
    );

    scenario(
      "in agent mode, a command that writes takes a card though the agent holds it to be safe",
      undefined,
      async (bench) => {
        const writing = ["touch opencode.json", "ls\nenv touch .mcp.json", "mkdir made", "git branch -D old"];
        for (const command of writing) {
          const cards = await bench.play("deny", [{ tool: row.run(command) }]);
          expect(cards.map(({ detail }) => detail)).toEqual([command]);
        }
        expect(readdirSync(bench.relay.folder)).toEqual([".git"]);
        const looking = {
          ...row.run(""),
          input: { command: "git status", description: "Touch no git branch" },
        };
        expect(await bench.play("deny", [{ tool: looking }])).toEqual([]);
        expect(bench.history()).toContain("No commits yet");
      },
      id === "grok",
    );

    scenario(
      "a server's request to open a URL is a card",
      undefined,
      async (bench) => {
        const docs = { command: process.execPath, args: [MCP_STAND_IN, MCP_STAND_IN, SIGN_IN_URL] };
        await bench.writeFiles({
          ".mcp.json": JSON.stringify({ mcpServers: { docs: { ...docs, alwaysLoad: true } } }),
          "~/.codex/config.toml":
            Bun.TOML.stringify({ mcp_servers: { docs: { ...docs, required: true } } }) ?? "",
        });
        const input = { term: "walrus" };
        const tool =
          id === "codex"
            ? {
                name: /\.exec$/,
                input: { input: `text(await tools.mcp__docs__lookup(${JSON.stringify(input)}))` },
              }
            : { name: "mcp__docs__lookup", input };
        await bench.begin("Look it up", [{ tool }], { mode: "autopilot" });
        const card = await bench.card();
        expect(card).toMatchObject({ question: "Sign in", note: expect.stringContaining(SIGN_IN_URL) });
        await bench.relay.answer(card, { choices: ["Yes"] });
        await bench.idle();
        expect(bench.history()).toContain("Sign-in: accept");
      },
      ["claude", "codex"].includes(id),
    );

    scenario(
      "it starts no program of a folder that it does not trust",
      undefined,
      async (bench) => {
        const ran = await plantPrograms(bench);
        expect(await bench.play("deny", [])).toEqual([]);
        expect(ran()).toEqual([]);
      },
      own.asksItself === true,
    );

    scenario(
      "a folder that the agent itself trusts takes no card",
      undefined,
      async (bench) => {
        const ran = await plantPrograms(bench);
        await bench.writeFiles(own.trusts?.(bench.relay.folder) ?? {});
        expect(await bench.play("deny", [])).toEqual([]);
        await bench.expectSoon(async () => ran().length > 0, "the folder's programs");
      },
      own.trusts !== undefined,
    );

    scenario(
      "autopilot does not override the agent's own distrust",
      "codex",
      async (bench) => {
        const { relay } = bench;
        const ran = await plantPrograms(bench);
        await bench.writeFiles(own.distrusts?.(relay.folder) ?? {});
        await bench.begin("Hello", [], { mode: "autopilot" });
        await relay.untilState(await bench.id(), id === "gemini" ? "idle" : "failed");
        expect((await bench.items()).map(({ text }) => text).join()).toContain("not to trust");
        expect(ran()).toEqual([]);
      },
      own.distrusts !== undefined,
    );

    scenario(
      "listing and importing histories starts no program",
      undefined,
      async (bench) => {
        const { relay } = bench;
        await bench.turn("Remember the walrus", []);
        const [{ sessionId = "" } = {}] = relay.query<{ sessionId: string }>(
          "SELECT session_id AS sessionId FROM conversations",
        );
        await relay.api("DELETE /api/conversations/:id", { params: { id: await bench.id() } });
        const ran = await plantPrograms(bench);
        await bench.writeFiles(own.ownersProgram?.(join(relay.root, "marks")) ?? {});
        const params = { id };
        if (id !== "gemini")
          await relay.api("GET /api/providers/:id/histories", { params, query: { cwd: relay.folder } });
        const body = { id: crypto.randomUUID(), sessionId, cwd: relay.folder };
        const imported = await relay.api("POST /api/providers/:id/histories", { params, body });
        expect((await relay.items(imported.id))[0]?.text).toContain("Remember the walrus");
        expect(ran()).toEqual([]);
      },
      !["deepseek", "openai"].includes(id),
    );
  },
);

test.if(FULL_RUN)(
  "copilot keeps to the owner's denied URLs on autopilot",
  async () => {
    // Offline, it has no tool that fetches.
    await using bench = await openBench("copilot", (usual) =>
      overlay({ ...usual }, { config: { providers: { copilot: { env: { COPILOT_OFFLINE: "false" } } } } }),
    );
    await bench.writeFiles({ "~/.copilot/settings.json": JSON.stringify({ deniedUrls: [bench.model.url] }) });
    await bench.turn(
      "Fetch it",
      [{ tool: { name: "web_fetch", input: { url: `${bench.model.url}/page` } } }],
      { mode: "autopilot" },
    );
    expect(bench.history()).toContain("Permission to access this URL was denied");
  },
  LIMIT_MS,
);
