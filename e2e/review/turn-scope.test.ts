import { afterAll, beforeAll, expect, test } from "bun:test";
import { renameSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { checkpointLimits } from "../../shared/features/checkpoints.ts";
import { makeRepository } from "../jobs/rig.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import { code, finishTool, manyFiles } from "./rig.ts";

let rig: PuppetRelay;
beforeAll(async () => {
  rig = await startPuppetRelay({ steers: true });
});
afterAll(() => rig.close());

function reading(id: string) {
  const params = { id };
  return {
    changes: (more = {}) =>
      rig.relay.api("GET /api/conversations/:id/changes", { params, query: { scope: "turn", ...more } }),
    async changedLines(path: string, more = {}): Promise<string[]> {
      const query = { scope: "turn", path, ...more };
      const { hunks } = await rig.relay.api("GET /api/conversations/:id/diff", { params, query });
      const changed = hunks.flatMap(({ lines }) => lines).filter(({ kind }) => kind !== "context");
      return changed.map(({ kind, number, text }) => `${kind} ${number} ${text}`);
    },
  };
}

test("a turn shows its own work: so far while it runs, across a steer, and after commits and later edits", async () => {
  const { relay, puppet } = rig;
  const cwd = makeRepository(relay, "shop", { "a.ts": code(9), "old.ts": code(20), "b.ts": "b\n" });
  writeFiles(cwd, { "a.ts": code(9, { 1: "the owner's" }), "notes.txt": "The owner's\n" });
  const { id } = await relay.createConversation("puppet", { cwd });
  const { changes, changedLines } = reading(id);
  expect(await changes()).toEqual({
    repository: true,
    branch: "main",
    commit: expect.any(String),
    files: [],
    omitted: 0,
  });

  const first = await relay.send(id, "Fix the total");
  const turn = await puppet.nextTurn();
  writeFiles(cwd, { "a.ts": code(9, { 1: "the owner's", 5: "half" }), "b.ts": "tried\n" });
  expect(await changes()).toMatchObject({
    turn: { id: first.id, prompt: "Fix the total", running: true },
    files: [{ path: "a.ts", added: 1, removed: 1 }, { path: "b.ts" }],
  });
  await relay.send(id, "Also rename", { delivery: "steer" });
  await until(() => turn.steers.length > 0, "the steer");
  writeFiles(cwd, { "a.ts": code(9, { 1: "the owner's", 5: "whole" }), "b.ts": "b\n" });
  renameSync(join(cwd, "old.ts"), join(cwd, "new.ts"));
  git(cwd, "add", "--all");
  git(cwd, "commit", "--message=Fix");
  turn.end();
  await relay.untilState(id, "idle");
  expect((await changes({ scope: "uncommitted" })).workIn).toBe("turn");

  const second = await relay.send(id, "Go on");
  const next = await puppet.nextTurn();
  rmSync(join(cwd, "a.ts"));
  git(cwd, "commit", "--all", "--amend", "--no-edit");
  next.end();
  await relay.untilState(id, "idle");
  const objects = git(cwd, "count-objects");
  expect(await changes()).toMatchObject({
    turn: { id: second.id, earlier: first.id, running: false, recorded: true },
    files: [{ path: "a.ts", status: "deleted" }],
  });
  expect((await changes({ turnId: first.id })).files).toMatchObject([
    { path: "a.ts", status: "modified" },
    { path: "new.ts", oldPath: "old.ts", status: "renamed" },
  ]);
  expect(await changedLines("a.ts", { turnId: first.id })).toEqual([
    "removed 5 const line5 = 5;",
    "added 5 whole",
  ]);
  expect([git(cwd, "count-objects"), git(cwd, "status", "--short")]).toEqual([objects, ""]);
  await expect(changes({ turnId: crypto.randomUUID() })).rejects.toThrow("404");
  await expect(changes({ turnId: first.id, scope: "branch" })).rejects.toThrow("422");

  await relay.api("POST /api/conversations/:id/undo", {
    params: { id },
    body: { id: crypto.randomUUID(), messageId: second.id },
  });
  expect((await changes()).turn.id).toBe(first.id);
  rmSync(join(relay.home, "checkpoints"), { recursive: true });
  expect(await changes()).toMatchObject({ turn: { recorded: false }, files: [] });
});

test("a turn in a subfolder lists a large folder as one, and says what it cannot compare", async () => {
  const top = makeRepository(rig.relay, "mono", {
    "wéb/a.ts": "1\n",
    ".gitignore": "*.log\n",
    "wéb/x.log": "",
  });
  const cwd = join(top, "wéb");
  const { id, turn } = await rig.begin("Go", { cwd });
  writeFiles(cwd, {
    ...manyFiles("node_modules/x", 120),
    "a.ts": "2\n",
    "x.log": "more",
    "../README.md": "",
    huge: "",
  });
  truncateSync(join(cwd, "huge"), checkpointLimits.fileBytes + 1);
  turn.end();
  await rig.relay.untilState(id, "idle");
  const { changes, changedLines } = reading(id);
  expect(await changes()).toMatchObject({
    turn: { outside: 1 },
    files: [
      { path: "a.ts" },
      { path: "huge", opaque: "huge" },
      { path: "node_modules", opaque: "folder", files: 120 },
    ],
  });
  expect(await changedLines("a.ts")).toEqual(["removed 1 1", "added 1 2"]);
  expect((await changes({ under: "node_modules/x" })).files).toHaveLength(120);

  const plain = await rig.begin();
  expect(await reading(plain.id).changes()).toEqual({ repository: false });
});

test("a fetch earns one event, for work in its own folder by whichever conversation, an undo included", async () => {
  const { relay } = rig;
  const [cwd, elsewhere] = ["shared", "apart"].map((name) => makeRepository(relay, name));
  const { id, turn } = await rig.begin("Go", { cwd });
  const [beside, apart] = await Promise.all(
    [cwd, elsewhere].map((cwd) => relay.createConversation("puppet", { cwd })),
  );
  const announced = (conversationId: string): number =>
    relay.query(
      `SELECT 1 FROM events WHERE body ->> 'type' = 'files_changed' AND conversation_id = '${conversationId}'`,
    ).length;

  for (const each of [apart, beside]) await reading(each.id).changes();
  writeFiles(cwd, { "a.txt": "new\n" });
  for (let times = 0; times < 20; times++) finishTool(turn);
  turn.end();
  await relay.untilState(id, "idle");
  await until(() => announced(beside.id) > 0, "the event");

  const messageId = (await reading(id).changes()).turn.id;
  const body = { id: crypto.randomUUID(), messageId, history: false };
  await relay.api("POST /api/conversations/:id/undo", { params: { id }, body });
  await until(() => announced(id) > 0, "the undo's event");
  expect([id, beside.id, apart.id].map(announced)).toEqual([1, 1, 0]);
});
