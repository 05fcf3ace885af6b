// Between desk and phone, with the real agents. All but Claude run only in `test:full`.

import { expect, test } from "bun:test";
import { type Bench, openBench } from "../providers/bench.ts";
import { claude } from "../providers/rows.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { CLOSING_REPLY } from "../rigs/model.ts";
import { untilGone } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { resume, resumeOnTerminal, talkToClaude } from "./desk.ts";

const LIMIT_MS = 180_000;
const inFullRun = test.if(FULL_RUN);

async function said({ relay }: Bench, id: string): Promise<string[]> {
  const items = await relay.items(id);
  return items.filter(({ kind }) => kind === "user" || kind === "agent").map(({ text }) => text.trim());
}

async function listed({ relay }: Bench, id: string) {
  return (await relay.api("GET /api/providers/:id/histories", { params: { id } })).histories;
}

test(
  "work begun in the plain Claude CLI goes on from the phone, goes back to the terminal, and returns",
  async () => {
    await using bench = await openBench("claude");
    const { relay, model } = bench;
    model.script({ tool: claude.run("echo ivory") }, { text: "Tusks noted" });
    await talkToClaude(relay, model.url, "Remember the walrus");

    const [history, ...others] = await listed(bench, "claude");
    expect(others).toEqual([]);
    expect(history).toMatchObject({ cwd: relay.folder, title: expect.any(String) });
    const adopt = () =>
      relay.api("POST /api/providers/:id/histories", {
        params: { id: "claude" },
        body: { id: crypto.randomUUID(), sessionId: history?.sessionId ?? "", cwd: relay.folder },
      });
    const { id } = await adopt();
    expect((await adopt()).id).toBe(id);
    expect(await relay.items(id)).toMatchObject([
      { kind: "user", text: "Remember the walrus" },
      { kind: "tool", tool: { status: "done", output: expect.stringContaining("ivory") } },
      { kind: "agent", text: "Tusks noted" },
      { kind: "notice" },
    ]);

    await relay.send(id, "From the phone");
    expect((await model.sent("From the phone")).history).toContain("Remember the walrus");
    await relay.untilState(id, "idle");

    const rest = Promise.withResolvers<void>();
    model.script({ text: "Desk noted", hold: rest.promise });
    const terminal = resume(relay, "--", "-p", "From the desk");
    expect((await model.sent("From the desk")).history).toContain("From the phone");
    await relay.send(id, "Sent meanwhile");
    expect(await relay.conversation(id)).toMatchObject({ lent: true, state: "idle" });
    expect(relay.workers()).toEqual([]);
    expect((await resume(relay, id).done).stderr).toContain("open in a terminal already");
    rest.resolve();
    expect(await terminal.done).toMatchObject({ code: 0, stdout: expect.stringContaining("Desk noted") });

    expect((await model.sent("Sent meanwhile")).history).toContain("Desk noted");
    await relay.untilState(id, "idle");
    expect((await said(bench, id)).slice(2)).toEqual([
      "From the phone",
      CLOSING_REPLY,
      "From the desk",
      "Desk noted",
      "Sent meanwhile",
      CLOSING_REPLY,
    ]);
  },
  LIMIT_MS,
);

test(
  "a loan outlasts the relay and a killed `beckon resume`, and ends when its terminal program does",
  async () => {
    await using bench = await openBench("claude");
    const { relay, model } = bench;
    const id = await bench.id();
    expect((await resume(relay).done).stderr).toContain("no history yet");
    const first = Promise.withResolvers<void>();
    await bench.begin("Remember the walrus", [{ text: "Tusks noted", hold: first.promise }]);
    expect(await resume(relay, "WALRUS").done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("middle of a turn"),
    });
    expect((await resume(relay, "seal").done).stderr).toContain(`beckon resume ${id.slice(0, 8)}`);
    expect((await relay.request("POST", `/api/conversations/${id}/loan`, { pid: process.pid })).status).toBe(
      403,
    );
    first.resolve();
    await bench.idle();

    const rest = Promise.withResolvers<void>();
    model.script({ text: "Desk noted", hold: rest.promise });
    const terminal = resume(relay, id.slice(0, 8), "--", "-p", "From the desk");
    await model.sent("From the desk");
    terminal.child.kill("SIGKILL");
    await untilGone(terminal.child.pid);
    await relay.restart();
    expect((await relay.conversation(id)).lent).toBe(true);
    rest.resolve();
    await until(async () => !(await relay.conversation(id)).lent, "the loan's end");
    expect(await said(bench, id)).toEqual([
      "Remember the walrus",
      "Tusks noted",
      "From the desk",
      "Desk noted",
    ]);
  },
  LIMIT_MS,
);

const onePrompt = { gemini: ["-p"], grok: ["-p"], opencode: ["run"] };

inFullRun.each(Object.entries(onePrompt))(
  "%s's terminal program goes on with a conversation",
  async (provider, flags) => {
    await using bench = await openBench(provider);
    const id = await bench.id();
    // Gemini's terminal program asks once how to sign in, and keeps the answer here.
    await bench.writeFiles({
      "~/.gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
    });
    await bench.turn("Remember the walrus", [{ text: "Tusks noted" }]);
    bench.model.script({ text: "Desk noted" });
    expect(await resume(bench.relay, "--", ...flags, "Deskwork").done).toMatchObject({ code: 0 });
    expect(bench.history()).toContain("Tusks noted");
    await bench.turn("Back", []);
    expect(bench.history()).toContain("Desk noted");
    expect(await said(bench, id)).toEqual([
      "Remember the walrus",
      "Tusks noted",
      "Deskwork",
      "Desk noted",
      "Back",
      CLOSING_REPLY,
    ]);
  },
  LIMIT_MS,
);

inFullRun.each(["codex", "copilot", "grok", "opencode"])(
  "a history of %s is listed and goes on",
  async (provider) => {
    await using bench = await openBench(provider);
    const { relay, model } = bench;
    await bench.turn("Remember the walrus", [{ text: "Tusks noted" }]);
    expect(await listed(bench, provider)).toMatchObject([{ conversationId: await bench.id() }]);
    await relay.api("DELETE /api/conversations/:id", { params: { id: await bench.id() } });
    await until(() => relay.workers().length === 0, "the worker's end");

    const [{ sessionId = "", cwd = "" } = {}] = await listed(bench, provider);
    const body = { id: crypto.randomUUID(), sessionId, cwd };
    const { id } = await relay.api("POST /api/providers/:id/histories", { params: { id: provider }, body });
    expect(await said(bench, id)).toEqual([expect.stringContaining("Remember the walrus"), "Tusks noted"]);
    await relay.send(id, "What was it?");
    expect((await model.sent("What was it?")).history).toContain("Tusks noted");
  },
  LIMIT_MS,
);

inFullRun(
  "Codex opens on a real terminal with the entered key, and comes back when that closes",
  async () => {
    await using bench = await openBench("codex");
    const { relay, model } = bench;
    const settings = `check_for_update_on_startup = false\n[projects."${relay.folder}"]\ntrust_level = "trusted"\n`;
    await bench.writeFiles({ "~/.codex/config.toml": settings });
    await bench.turn("Remember the walrus", [{ text: "Tusks noted" }]);
    model.script({ text: "Walruses" });
    await using terminal = resumeOnTerminal(relay, "--", "Deskwork");
    await bench.expectSoon(async () => terminal.screen().includes("Walruses"), "the reply on the screen");
    expect((await model.sent("Deskwork")).history).toContain("Tusks noted");
    await terminal.hangUp();
    await until(async () => !(await relay.conversation(await bench.id())).lent, "the loan's end");
    expect((await said(bench, await bench.id())).slice(2)).toEqual(["Deskwork", "Walruses"]);
  },
  LIMIT_MS,
);
