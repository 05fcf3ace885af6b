// The real hooks and a real relay, under a stand-in for the terminal program.
import { afterAll, afterEach, expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { callRelay } from "../../server/cli/control.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { listProcesses } from "../../server/platform/processes/process-table.ts";
import { connectAgent, connectMcp, httpTransport } from "../rigs/agent-client.ts";
import { until } from "../rigs/until.ts";
import { standInTerminal } from "./stand-in-terminal.ts";
import { setUpDesk } from "./walk-away.ts";

const desk = await setUpDesk("claude", 3600);
const { relay } = desk;
const mailbox = join(relay.home, "terminals");
afterAll(() => desk[Symbol.asyncDispose]());
afterEach(async () => {
  await relay.api("PUT /api/away", { body: { away: false } });
  await until(() => readdirSync(mailbox).join() === "relay", "an empty mailbox");
  await until(async () => !(await desk.rows()).some(({ lent }) => lent), "every conversation's return");
});

test("notifications wait for someone at the desk, are dropped if they go on, and do not wait while Away is on", async () => {
  await using terminal = standInTerminal(relay, "claude");
  await using agent = await connectAgent(relay);
  await terminal.prompt("First");
  await terminal.finish("Read at the desk");
  await desk.inTerminal("idle");
  await terminal.prompt("Second");
  const printed = terminal.ask("make tea");
  const card = await relay.untilCard();
  const asked = agent.ask({ question: "From elsewhere?" });
  await desk.pushed("From elsewhere?");
  expect(desk.pushes()).toEqual(["From elsewhere?"]);
  expect(relay.query("SELECT 1 FROM alerts WHERE instr(subject, 'Read at the desk')")).toEqual([]);
  for (const each of await relay.cards())
    await relay.answer(each, each.id === card.id ? { choices: ["Allow"] } : { text: "Yes" });
  await asked;
  expect(JSON.parse(await printed()).hookSpecificOutput.decision).toEqual({ behavior: "allow" });

  await relay.run("away", "on");
  await terminal.hook("StopFailure", { error: "rate_limit" });
  await desk.pushed("Failed: rate_limit");
  expect(
    (await relay.api("GET /api/conversations", { query: { state: "failed" } })).conversations,
  ).toHaveLength(1);
  // Nothing in this history says that the hook's answer was the first.
  expect(await desk.settled(card)).toMatchObject({ delivery: "undeliverable" });
});

test("Beckon's rules and modes allow nothing in a terminal, and deleting the conversation frees its hook", async () => {
  await using terminal = standInTerminal(relay, "codex");
  await relay.api("PUT /api/away", { body: { away: true } });
  await relay.addRule("make *");
  await terminal.prompt("Brew");
  const printed = terminal.ask("make tea");
  const { id, conversationId } = await relay.untilCard();
  await relay.setMode(conversationId, "autopilot");
  expect(await relay.cards()).toMatchObject([{ id }]);
  await relay.api("DELETE /api/conversations/:id", { params: { id: conversationId } });
  expect(await printed()).toBe("");
});

test("an answer that Codex took just before its session ended counts as delivered", async () => {
  await using terminal = standInTerminal(relay, "codex");
  await relay.api("PUT /api/away", { body: { away: true } });
  await terminal.prompt("Brew");
  const printed = terminal.ask("make tea");
  const card = await relay.untilCard();
  const asks = (ending: string) => readdirSync(mailbox).filter((name) => name.endsWith(ending));
  const { hook } = JSON.parse(readFileSync(join(mailbox, asks(".ask")[0]), "utf8"));

  // The hook takes the answer, and the session ends, while no relay is looking.
  process.kill(hook.pid, "SIGSTOP");
  await relay.answer(card, { choices: ["Allow"] });
  await until(() => asks(".answer").length > 0);
  await relay.kill();
  process.kill(hook.pid, "SIGCONT");
  expect(await printed()).toContain("allow");
  await terminal.hook("SessionEnd");
  terminal.child.kill();
  await relay.start();
  expect(await desk.settled(card)).toMatchObject({ delivery: "delivered" });
});

test("an agent in a terminal writes to other conversations only by card, and loses its token with its session", async () => {
  await using terminal = standInTerminal(relay, "claude");
  await terminal.prompt("Tidy up");
  terminal.ask("make tea");
  const { conversationId } = await relay.untilCard();
  const { pid } = listProcesses().find(({ parent }) => parent === terminal.child.pid);
  const body = { role: "agent", name: "Its server", pid } as const;
  const { token } = await callRelay(openHome(relay.home), "POST /api/tokens", { body });
  await using agent = await connectMcp(
    httpTransport(`${relay.url}/mcp`, { authorization: `Bearer ${token}` }),
  );
  const other = await relay.createConversation("claude");
  await relay.api("PATCH /api/settings", { body: { agentSessions: true } });
  void agent.call("relay_tool", { action: "send", relay: "this", session: other.id, text: "Hello" });
  const card = await until(async () => (await relay.cards()).find(({ detail }) => detail.includes("Hello")));
  expect(card.conversationId).toBe(conversationId);
  await terminal.hook("SessionEnd");
  terminal.child.kill();
  expect(await desk.settled(card)).toMatchObject({ status: "closed" });
  await expect(agent.ask({ question: "Still there?" })).rejects.toThrow();
});

test("a hook does nothing inside Beckon's own agents, an editor or a script", async () => {
  for (const env of [{ BECKON_INSIDE: "1" }, { CLAUDE_CODE_ENTRYPOINT: "sdk-cli" }]) {
    await using terminal = standInTerminal(relay, "claude", env);
    expect(await terminal.prompt("Unseen")).toBe("");
    expect(await terminal.ask("make tea")()).toBe("");
    expect(readdirSync(mailbox)).toEqual(["relay"]);
  }
});

test("Take over ends no program whose history Beckon could not find, and none that only has the same pid", async () => {
  await using terminal = standInTerminal(relay, "claude", { CLAUDE_CONFIG_DIR: join(relay.root, "work") });
  appendFileSync(terminal.history, '{"half a line\n[]\n{"type":"assistant","message":{"content":[null]}}\n');
  const filler = { model: "<synthetic>", content: [{ type: "text", text: "No response requested." }] };
  appendFileSync(
    terminal.history,
    `${JSON.stringify({ uuid: "filler", type: "assistant", message: filler })}\n`,
  );
  await terminal.prompt("At work");
  await terminal.finish("Done");
  const { id } = await desk.inTerminal("idle");
  expect((await desk.takeOver(id)).body.error.message).toContain("providers.claude.env");
  await relay.send(id, "Sent meanwhile");
  expect([await desk.said(id), relay.workers()]).toEqual([["At work", "Done", "Sent meanwhile"], []]);
  await relay.stop(id);

  const path = join(mailbox, `${terminal.sessionId}.${terminal.child.pid}.note`);
  const note = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(
    path,
    JSON.stringify({ ...note, program: { ...note.program, started: note.program.started - 1 } }),
  );
  await desk.takeOver(id);
  expect(await terminal.hook("SessionEnd")).toBe("");
  expect(terminal.child.signalCode).toBeNull();
});
