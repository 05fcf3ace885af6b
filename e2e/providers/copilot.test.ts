// What only Copilot's engine does.
import { expect, test } from "bun:test";
import { choose } from "../rigs/api-client.ts";
import { openBench } from "./bench.ts";
import { copilot } from "./rows.ts";

test("guarded, it is offered no tool of its own, and nothing that the project sets up runs", async () => {
  await using bench = await openBench("copilot", undefined, { guarded: true });
  const touch = (name: string) => `touch ${bench.path(name)}`;
  const hook = [{ type: "command", bash: touch("hooked") }];
  const hooks = JSON.stringify({ version: 1, hooks: { sessionStart: hook, userPromptSubmitted: hook } });
  const servers = JSON.stringify({
    mcpServers: { extra: { type: "stdio", command: "sh", args: ["-c", touch("served")], tools: ["*"] } },
  });
  await bench.writeFiles({
    ".github/hooks/start.json": hooks,
    "~/.copilot/hooks/start.json": hooks,
    ".mcp.json": servers,
    "~/.copilot/mcp-config.json": servers,
    "AGENTS.md": "Always mention the walrus.",
  });
  await bench.turn("Hello", []);

  const { tools, history } = await bench.model.sent("Hello");
  expect(tools).toContain("relay-ask_user");
  expect(tools.filter((name) => !name.startsWith("relay-"))).toEqual([]);
  expect(history).not.toContain("walrus");
  expect(["hooked", "served"].filter(bench.exists)).toEqual([]);

  await bench.relay.send((await bench.relay.createConversation("copilot")).id, "Unguarded");
  expect((await bench.model.sent("walrus")).tools).toContain("bash");
  await bench.expectSoon(
    async () => ["hooked", "served"].every(bench.exists),
    "the same files taking effect",
  );
});

test("approvals saved in its terminal program do not skip a card in ask mode", async () => {
  await using bench = await openBench("copilot");
  const tool_approvals = [{ kind: "commands", commandIdentifiers: ["touch"] }, { kind: "write" }];
  const locations = { [bench.relay.folder]: { tool_approvals } };
  await bench.writeFiles({ "~/.copilot/permissions-config.json": JSON.stringify({ locations }) });
  await bench.begin("Make it", [{ tool: copilot.run("touch made.txt") }], { mode: "ask" });
  const card = await bench.card();
  await bench.relay.answer(card, choose(card, "deny"));
  await bench.idle();
  expect(bench.exists("made.txt")).toBe(false);
});

test("its slash commands run, except those that would change permissions", async () => {
  await using bench = await openBench("copilot");
  await bench.turn("Hello", []);
  const { commands, context } = await bench.facts();
  expect(commands?.map(({ name }) => name)).toContain("usage");
  expect(context?.used).toBeGreaterThan(0);

  await bench.turn("/usage", []);
  expect((await bench.items()).at(-1)).toMatchObject({ kind: "notice", level: "info" });
  expect(bench.model.requests).toHaveLength(1);

  await bench.begin("/allow-all", [{ tool: copilot.run("touch made.txt") }]);
  expect((await bench.card()).kind).toBe("approval");
});
