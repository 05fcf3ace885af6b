// What is in the home folder: what goes when it is deleted, and what happens when it is harmed.
import { afterAll, beforeAll, expect, test } from "bun:test";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { harnessOn } from "../guarded/rig.ts";
import { linkHarness } from "../rigs/agents.ts";
import { signInDevice } from "../rigs/device.ts";
import { type Model, startModel } from "../rigs/model.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

let model: Model;
let relay: TestRelay;

beforeAll(async () => {
  model = startModel();
  relay = await startRelay({ config: { providers: harnessOn(model.url) } });
  linkHarness(relay.home);
});
afterAll(async () => {
  await relay.close();
  await model.stop();
});

/** The files in the home folder that hold a word. */
function holding(word: string): string[] {
  return [...new Bun.Glob("**").scanSync({ cwd: relay.home })].filter((name) => {
    const path = join(relay.home, name);
    return existsSync(path) && readFileSync(path).includes(word);
  });
}

/** A conversation in which the owner, the agent and an upload all say the word. */
async function converse(word: string): Promise<string> {
  const { id } = await relay.createConversation("harness");
  const upload = crypto.randomUUID();
  await relay.request("PUT", `/api/conversations/${id}/uploads/${upload}?name=notes.txt`, word);
  model.script({ text: `You said ${word}. `.repeat(20) });
  await relay.send(id, `Remember ${word}`, { attachments: [upload] });
  await relay.untilState(id, "idle");
  expect((await relay.api("GET /api/search", { query: { q: word } })).hits).toHaveLength(2);
  return id;
}

test("a deleted conversation leaves its text in no file, and takes nothing else along", async () => {
  // A push that tells of the turn is still waiting to be sent.
  await signInDevice(relay);
  relay.query(`INSERT INTO push_subscriptions (device_id, endpoint, keys, origin, topics, hide_text)
    SELECT id, 'http://127.0.0.1:1', '{}', '', '[]', 0 FROM credentials WHERE role = 'device'`);
  const [id] = [await converse("zebrafinch"), await converse("kingfisher")];
  relay.query(
    `INSERT INTO pushes (device_id, alert_id, subject, due_at) SELECT device_id, 'turn', ?, 9e15 FROM push_subscriptions`,
    JSON.stringify({ notification: { body: "Finished: zebrafinch", path: `/c/${id}` } }),
  );
  writeFileSync(join(relay.home, "logs", `worker-${id}.log`), "zebrafinch", { flag: "a" });
  const [{ session_id: session }] = relay.query("SELECT session_id FROM conversations WHERE id = ?", id);
  const theirs = join(relay.userHome, "histories");
  mkdirSync(theirs);
  writeFileSync(join(theirs, `${session}.jsonl`), "");
  symlinkSync(theirs, join(relay.home, "providers", "harness", "linked"));
  expect(holding("zebrafinch").join()).toContain(`sessions/${session}.json`);

  await relay.api("DELETE /api/conversations/:id", { params: { id } });
  await until(() => relay.query("SELECT 1 FROM erasures").length === 0);
  // The index stores a word without the letters that it shares with the one before.
  expect(holding("afinch")).toEqual([]);
  expect(readdirSync(theirs)).toHaveLength(1);
  expect(holding("kingfisher").join()).toMatch(/^(?=.*notes\.txt)(?=.*sessions)/);
  expect((await relay.api("GET /api/search", { query: { q: "kingfisher" } })).hits).toHaveLength(2);
});

test("a cache that is emptied under a running relay stops no agent, and is built again", async () => {
  rmSync(join(relay.home, "cache"), { recursive: true });
  await converse("dunnock");
  const [page, icon] = await Promise.all([
    relay.request("GET", "/"),
    relay.request("GET", "/icons/icon.svg"),
  ]);
  expect([page.body, icon.body]).toEqual([
    expect.stringContaining("<script"),
    expect.stringContaining("<svg"),
  ]);
});

test("a damaged page is named with its remedy, and starting afresh keeps every file", async () => {
  const id = await converse("nightjar");
  await relay.run("stop", "--all");
  const database = join(relay.home, "beckon.db");
  function damage(table: string): void {
    const [{ rootpage }] = relay.query("SELECT rootpage FROM sqlite_schema WHERE name = ?", table);
    const file = openSync(database, "r+");
    writeSync(file, Buffer.alloc(4096, 0xff), 0, 4096, (rootpage - 1) * 4096);
    closeSync(file);
  }
  const advice = /^(?!.*\n +at ).*is damaged.*`beckon restore FILE`/s;

  damage("items");
  await relay.start();
  expect((await relay.request("GET", `/api/conversations/${id}/items`)).body.error.message).toMatch(advice);
  expect((await relay.run("backup")).stderr).toMatch(advice);
  expect((await relay.kill("SIGTERM")).stderr).toMatch(advice);
  damage("workers");
  expect(await relay.run("start")).toMatchObject({ code: 1, stderr: expect.stringMatching(advice) });

  // A cleaner of caches has been here too, and left the folders.
  const cache = join(relay.home, "cache");
  for (const path of new Bun.Glob("*/relay/*").scanSync({ cwd: cache, absolute: true })) rmSync(path);
  const files = holding("nightjar").filter((name) => !name.startsWith("beckon.db"));
  renameSync(database, join(relay.root, "damaged.db"));
  await relay.start();
  expect(relay.output().stderr).toContain("missing or empty");
  expect(files.join()).toContain("notes.txt");
  expect(holding("nightjar")).toEqual(files);
});
