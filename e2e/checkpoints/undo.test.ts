import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { endProcessTree } from "../../server/platform/processes/process-tree.ts";
import { limitFileSize } from "../rigs/full-disk.ts";
import { until } from "../rigs/until.ts";
import { commitAll, git, writeFiles } from "../workspace/rig.ts";
import { readTree, startInRepository, type UndoRig } from "./rig.ts";

const said = async (rig: UndoRig, id = rig.id) =>
  (await rig.relay.items(id)).flatMap(({ kind, text }) => (kind === "user" || kind === "undo" ? text : []));

/** What the agent is given with its next message. */
async function nextPrompt(rig: UndoRig, id = rig.id) {
  await rig.turn(() => undefined, "Next", id);
  return rig.puppet.turns.at(-1);
}

test("an undo takes back files and conversation, the agent forgets, and the undo can be undone, twice over", async () => {
  await using rig = await startInRepository();
  await rig.turn(() => rig.write({ "a.txt": "two\n" }), "Apples");
  const second = await rig.turn(() => rig.write({ "a.txt": "three\n", "b.txt": "b\n" }), "Bananas");
  await rig.turn(() => rmSync(rig.path("b.txt")), "Cherries");
  const { sessionId } = rig.puppet.turns[0].agent;
  const search = async () =>
    (await rig.relay.api("GET /api/search", { query: { q: "Bananas" } })).hits.length;

  const body = { id: crypto.randomUUID(), messageId: second };
  const replies = await Promise.all([rig.post("undo", body), rig.post("undo", body)]);
  expect(replies.map((reply) => reply.body)).toEqual(
    Array(2).fill({ id: body.id, text: "Took the conversation and 1 file back to here." }),
  );
  expect((await rig.post("undo", { ...body, files: false })).body.error.code).toBe("id_reused");
  expect((await rig.post("undo", { messageId: second })).status).toBe(404);
  expect([rig.read("a.txt"), await search()]).toEqual(["two\n", 0]);

  await rig.turn(() => rig.write({ "c.txt": "c\n" }), "Dates");
  const { text, agent } = rig.puppet.turns.at(-1);
  expect([agent.resumed, text.includes("Done: Apples"), /Bananas|Cherries/.test(text)]).toEqual([
    false,
    true,
    false,
  ]);

  const redo = await rig.undo(body.id);
  expect(rig.tree()).toEqual({ "a.txt": "644 three\n" });
  expect(await said(rig)).toEqual([
    "Apples",
    "Bananas",
    "Cherries",
    "Took the conversation and 2 files back to before the undo. That takes back 1 later turn.",
  ]);
  expect(await search()).toBe(2);
  expect(await nextPrompt(rig)).toMatchObject({ text: "Next", agent: { sessionId, resumed: true } });

  await rig.undo(redo);
  expect(rig.tree()).toEqual({ "a.txt": "644 two\n", "c.txt": "644 c\n" });
  expect((await said(rig)).filter((line) => !line.startsWith("Took"))).toEqual(["Apples", "Dates"]);
});

test("the files alone, which the agent is told of, or the conversation alone", async () => {
  await using rig = await startInRepository();
  const first = await rig.turn(() => rig.write({ "a.txt": "two\n" }), "Apples");
  const second = await rig.turn(() => rig.write({ "b.txt": "b\n" }), "Bananas");
  await rig.undo(first, { history: false });
  expect(rig.tree()).toEqual({ "a.txt": "644 one\n" });
  expect((await nextPrompt(rig)).text).toMatch(/^Next\n\[The owner has taken back .*: b\.txt, a\.txt\]$/);
  expect((await nextPrompt(rig)).text).toBe("Next");
  await rig.undo(await rig.turn(() => undefined));
  expect((await nextPrompt(rig)).text).toContain("The owner has taken back");

  await rig.undo(second, { history: false });
  expect(rig.tree()).toEqual({ "a.txt": "644 two\n" });
  await rig.undo(first, { files: false });
  expect([rig.read("a.txt"), await said(rig)]).toEqual([
    "two\n",
    ["Took the conversation back to here. The files stay as they were."],
  ]);
  expect((await nextPrompt(rig)).text).toBe("Next");
});

test("a file that someone else has changed is named and needs a yes, and what is overwritten comes back", async () => {
  await using rig = await startInRepository({
    "a.txt": "a\n",
    "b.txt": "b\n",
    "c.txt": "c\n",
    "d.txt": "d\n",
  });
  const messageId = await rig.turn(() => rig.write({ "a.txt": "1\n", "b.txt": "1\n", "c.txt": "1\n" }));
  rig.write({ "a.txt": "between turns\n", "d.txt": "only the owner's\n" });
  await rig.turn(() => rig.write({ "a.txt": "between turns, and more\n" }));
  rig.write({ "b.txt": "since\n" });
  const mine = rig.tree();

  const refused = await rig.post("undo", { messageId });
  expect([refused.status, refused.body.error.paths, rig.tree()]).toEqual([409, ["a.txt", "b.txt"], mine]);
  expect((await rig.post("undo", { messageId, overwrite: ["a.txt"] })).body.error.paths).toEqual(["b.txt"]);

  const undo = await rig.undo(messageId, { overwrite: ["a.txt"], keep: ["b.txt"] });
  expect(rig.tree()).toEqual({ ...mine, "a.txt": "644 a\n", "c.txt": "644 c\n" });
  await rig.undo(undo);
  expect(rig.tree()).toEqual(mine);
  await rig.undo(messageId, { overwrite: true });
  expect(["a.txt", "b.txt", "d.txt"].map(rig.read)).toEqual(["a\n", "b\n", "only the owner's\n"]);
});

test("what another conversation may have done needs a yes, and so does an edit made while no relay ran", async () => {
  await using rig = await startInRepository();
  const other = await rig.relay.createConversation("puppet", { title: "The other task" });
  const messageId = await rig.turn(async () => {
    await rig.turn(() => rig.write({ "theirs.txt": "t\n" }), "Go", other.id);
    rig.write({ "ours.txt": "o\n" });
  });
  expect(await rig.preview(messageId)).toMatchObject({
    others: ["The other task"],
    files: [{ path: "theirs.txt", conflict: "shared" }, { path: "ours.txt" }],
  });
  expect((await rig.post("undo", { messageId })).body.error.paths).toEqual(["theirs.txt"]);
  await rig.relay.api("DELETE /api/conversations/:id", { params: other });
  expect((await rig.post("undo", { messageId })).body.error.paths).toContain("theirs.txt");

  const late = await rig.relay.send(rig.id, "Go on");
  const turn = await rig.puppet.nextTurn();
  await rig.relay.kill();
  rig.write({ "a.txt": "the agent's\n" });
  turn.end();
  // The worker answers in order, so it has ended the turn by the time that it has answered twice.
  for (const _ of [1, 2]) await turn.request("unknown/method", {});
  await rig.relay.run("--version");
  rig.write({ "desk.txt": "the owner's\n" });
  await rig.relay.start();
  await rig.relay.untilState(rig.id, "idle");
  expect((await rig.post("undo", { messageId: late.id })).body.error.paths).toEqual(["desk.txt"]);
});

test("a message that steered a turn can be gone back to, and an undo is refused during a turn or once it is stale", async () => {
  await using rig = await startInRepository(undefined, { steers: true });
  const first = await rig.turn(() => undefined, "Apples");
  const { seen } = await rig.preview(first);
  await rig.relay.send(rig.id, "Bananas");
  const turn = await rig.puppet.nextTurn();
  rig.write({ "a.txt": "before the steer\n" });
  const steer = await rig.relay.send(rig.id, "Cherries", { delivery: "steer" });
  await until(() => turn.steers.length);
  rig.write({ "a.txt": "after it\n" });
  expect((await rig.post("undo", { messageId: first })).body.error).toMatchObject({
    code: "conflict",
    message: expect.stringContaining("stop it"),
  });
  turn.end();
  await rig.relay.untilState(rig.id, "idle");

  expect((await rig.post("undo", { messageId: first, seen })).body.error.message).toContain(
    "More has happened",
  );
  await rig.undo(steer.id);
  expect([rig.read("a.txt"), (await said(rig)).slice(0, -1)]).toEqual([
    "before the steer\n",
    ["Apples", "Bananas"],
  ]);
  expect((await nextPrompt(rig)).text).toMatch(/The owner has taken back .*a\.txt/);
});

test("killed halfway, an undo finishes at the next start, and a later message waits for it", async () => {
  await using rig = await startInRepository();
  const many = (text: string) =>
    Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`src/${index}.txt`, `${text} ${index}`]));
  rig.write(many("before"));
  const before = rig.tree();
  const messageId = await rig.turn(() => rig.write({ ...many("after"), "new.txt": "n" }), "Apples");

  const undoing = rig.post("undo", { messageId }).catch(() => "cut off");
  while (existsSync(rig.path("new.txt"))) await Bun.sleep(0);
  await rig.relay.kill();
  expect([await undoing, Object.values(rig.tree()).some((file) => file.includes("after"))]).toEqual([
    "cut off",
    true,
  ]);

  await rig.relay.start();
  await rig.turn(() => expect(rig.tree()).toEqual(before), "Bananas");
  expect(rig.puppet.turns.at(-1).text).toBe("Bananas");
  expect(await said(rig)).toEqual(["Took the conversation and 301 files back to here.", "Bananas"]);
});

test("an undo that a backup caught halfway is not carried out again by a restore", async () => {
  await using rig = await startInRepository();
  const { relay } = rig;
  const many = (text: string) =>
    Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`${index}.txt`, `${text} ${index}`]));
  rig.write(many("before"));
  const messageId = await rig.turn(() => rig.write({ ...many("after"), "new.txt": "n" }));
  const after = rig.tree();
  const id = crypto.randomUUID();
  const undoing = rig.post("undo", { id, messageId }).catch(() => "cut off");
  while (existsSync(rig.path("new.txt"))) await Bun.sleep(0);
  await relay.kill();
  expect(await undoing).toBe("cut off");
  const backup = (await relay.run("backup")).stdout.trim();

  // The undo finishes, and the owner changes their mind.
  await relay.start();
  await rig.post("undo", { messageId: id });
  await relay.kill();
  await relay.run("restore", backup);
  await relay.start();
  await rig.turn(() => undefined, "Bananas");
  expect(rig.tree()).toEqual(after);
});

test("a file that is edited between a kill and the next start is left alone, and named", async () => {
  await using rig = await startInRepository();
  const names = Array.from({ length: 300 }, (_, index) => `${index}.txt`);
  const many = (text: string) => Object.fromEntries(names.map((name) => [name, `${text} ${name}`]));
  rig.write(many("before"));
  const messageId = await rig.turn(() => rig.write({ ...many("after"), "new.txt": "n" }));
  const undoing = rig.post("undo", { messageId }).catch(() => "cut off");
  while (existsSync(rig.path("new.txt"))) await Bun.sleep(0);
  await rig.relay.kill();
  await undoing;

  const edited = names.find((name) => rig.read(name).startsWith("after"));
  rig.write({ [edited]: "typed at the desk" });
  await rig.relay.start();
  await until(async () => (await rig.texts(rig.id, "undo")).length);
  expect([rig.read(edited), await said(rig)]).toEqual([
    "typed at the desk",
    [expect.stringContaining(`something else had taken its place: ${edited}`)],
  ]);
});

test("going back to a message that never ran leaves the turn in which it was written whole", async () => {
  await using rig = await startInRepository();
  await rig.relay.send(rig.id, "Apples");
  const turn = await rig.puppet.nextTurn();
  const stopped = await rig.relay.send(rig.id, "Bananas", { delivery: "steer" });
  rig.write({ "a.txt": "two\n" });
  turn.say("Working on apples");
  await until(async () => (await rig.texts(rig.id, "agent")).length);
  await rig.post("stop", {});
  await rig.relay.untilState(rig.id, "idle");
  await rig.turn(() => rig.write({ "c.txt": "c\n" }), "Cherries");

  const { body: fork } = await rig.post("fork", { messageId: stopped.id });
  expect(await rig.texts(fork.id, "agent")).toEqual(["Working on apples"]);
  const undo = await rig.undo(stopped.id);
  expect([rig.tree(), await rig.texts(rig.id, "agent"), await said(rig)]).toEqual([
    { "a.txt": "644 two\n" },
    ["Working on apples"],
    ["Apples", "Took the conversation and 1 file back to here."],
  ]);
  await rig.undo(undo);
  expect((await said(rig)).slice(0, -1)).toEqual(["Apples", "Bananas", "Cherries"]);
});

test("an undo closes the question of a turn that it takes back", async () => {
  await using rig = await startInRepository();
  const message = await rig.relay.send(rig.id, "Apples");
  await using tools = await (await rig.puppet.nextTurn()).tools();
  tools.ask({ question: "Which?" }).catch(() => "cut off");
  const card = await rig.relay.untilCard();
  for (const worker of rig.relay.workers()) endProcessTree(worker);
  await until(async () => (await rig.texts(rig.id, "notice")).length);
  await until(async () => (await rig.post("undo", { messageId: message.id })).status === 200);
  const answer = { id: crypto.randomUUID(), text: "This" };
  const { body } = await rig.relay.request("POST", `/api/cards/${card.id}/answer`, answer);
  expect(body.error.code).toBe("card_closed");
});

test("a file that is too large to keep, or goes through a filter, is not discarded", async () => {
  await using rig = await startInRepository({
    "a.bin": "a",
    "b.dat": "b",
    ".gitattributes": "*.dat filter=x\n",
  });
  rig.write({ "a.bin": Buffer.alloc(21 * 1024 * 1024), "b.dat": "mine" });
  const refusal = async (path: string) => (await rig.post("discard", { path })).body.error.message;
  expect([await refusal("a.bin"), await refusal("b.dat"), rig.read("b.dat")]).toEqual([
    expect.stringContaining("could not keep a copy"),
    expect.stringContaining("the git filter x"),
    "mine",
  ]);
});

test("an undo says so if the folder in which those turns worked has been renamed", async () => {
  await using rig = await startInRepository();
  const { relay } = rig;
  const messageId = await rig.turn(() => rig.write({ "a.txt": "two\n" }));
  const cwd = `${relay.folder}-renamed`;
  renameSync(relay.folder, cwd);
  await relay.api("PATCH /api/conversations/:id", { params: { id: rig.id }, body: { cwd } });
  const warning = expect.stringContaining(`What was changed in ${relay.folder} stays`);
  expect((await rig.preview(messageId)).warnings).toEqual([warning]);
  expect((await rig.post("undo", { messageId })).body.text).toEqual(warning);
});

test("an undo waits until a worktree that has come back is set up", async () => {
  await using rig = await startInRepository();
  const { relay } = rig;
  const { id, cwd } = await relay.createConversation("puppet", { worktree: true });
  const archive = (archived: boolean) =>
    relay.api("PATCH /api/conversations/:id", { params: { id }, body: { archived } });
  const messageId = await rig.turn(() => writeFiles(cwd, { "a.txt": "two\n" }), "Go", id);
  await archive(true);
  await until(() => relay.query("SELECT 1 FROM worktrees WHERE state = 'away'").length);
  const gate = join(relay.userHome, "gate");
  Bun.spawnSync(["mkfifo", gate]);
  await relay.api("PUT /api/project/setup", { body: { project: relay.folder, command: `cat ${gate}` } });
  await archive(false);
  await using opened = await open(gate, "w");
  expect((await rig.post("undo", { messageId }, id)).body.error.message).toContain("still being set up");

  await opened.close();
  await until(async () => (await rig.post("undo", { messageId }, id)).status === 200);
  await rig.turn(() => expect(readTree(cwd)).toEqual({ "a.txt": "644 one\n" }), "Next", id);
});

test("a folder that has taken a file's place is left alone and named, and a missing folder is refused", async () => {
  await using rig = await startInRepository();
  const messageId = await rig.turn(() => rmSync(rig.path("a.txt")));
  rig.write({ "a.txt/mine": "mine" });
  expect(await rig.preview(messageId)).toMatchObject({
    files: [],
    leftAlone: [{ path: "a.txt", reason: "blocked" }],
  });
  const { body } = await rig.post("undo", { messageId, history: false });
  expect([body.text, rig.read("a.txt/mine")]).toEqual([
    expect.stringMatching(/Left alone.*: a\.txt$/),
    "mine",
  ]);

  rmSync(rig.relay.folder, { recursive: true });
  expect((await rig.post("undo", { messageId })).body.error.message).toContain("is not there");
  await rig.undo(messageId, { files: false });
  mkdirSync(rig.relay.folder);
  expect(readdirSync(rig.relay.folder)).toEqual([]);
});

test("Changes discards a hunk, a file, a new file or a rename, and each can be undone", async () => {
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index}\r\n`);
  await using rig = await startInRepository({
    "app/a.txt": lines.join(""),
    "app/old.txt": "the same\n",
    ".gitattributes": "a.txt text eol=crlf\n",
  });
  const { id } = await rig.relay.createConversation("puppet", { cwd: rig.path("app") });
  const diff = () =>
    rig.relay.api("GET /api/conversations/:id/diff", { params: { id }, query: { path: "a.txt" } });
  const discard = (body: object) => rig.post("discard", body, id);
  rig.write({
    "app/a.txt": ["top\r\n", ...lines.with(25, "changed\r\n"), "no end"].join(""),
    "app/new.txt": "new\n",
  });
  rig.git("mv", "app/old.txt", "app/moved.txt");
  const before = rig.tree();

  const { hunks, version } = await diff();
  const hunk = await discard({ path: "a.txt", hunk: hunks[1].range, version });
  expect(rig.read("app/a.txt")).toBe(["top\r\n", ...lines].join(""));
  expect((await discard({ path: "a.txt", hunk: hunks[0].range, version })).body.error.message).toContain(
    "has changed since",
  );
  const rest = [
    await discard({ path: "a.txt" }),
    await discard({ path: "new.txt" }),
    await discard({ path: "moved.txt", oldPath: "old.txt" }),
  ];
  expect([rig.read("app/a.txt"), readdirSync(rig.path("app")).sort()]).toEqual([
    lines.join(""),
    ["a.txt", "old.txt"],
  ]);
  expect(rig.git("diff", "--cached", "--name-only")).toBe("");

  for (const path of ["../.gitattributes", "/etc/hostname", "./a.txt"])
    expect((await discard({ path })).status).toBe(422);
  expect((await rig.post("discard", { path: ".git/HEAD" })).status).toBe(422);
  expect((await discard({ path: "a.txt" })).body.error.message).toContain("does not differ");

  for (const { body } of [...rest, hunk])
    expect((await rig.post("undo", { messageId: body.id }, id)).status).toBe(200);
  expect(rig.tree()).toEqual(before);
});

test("on a full disk an undo says so, spoils nothing, and can be made again", async () => {
  await using rig = await startInRepository();
  rig.write({ "big.bin": Buffer.alloc(15e6, 1) });
  const before = rig.tree();
  const messageId = await rig.turn(() => rig.write({ "big.bin": "small", "a.txt": "two\n" }), "Apples");
  limitFileSize(rig.relay.pid(), "10000000");
  expect((await rig.post("undo", { messageId })).body.error.message).toMatch(
    /^Not finished\..*disk is full.*big\.bin$/,
  );
  expect([rig.tree(), (await said(rig))[0]]).toEqual([
    { "a.txt": "644 one\n", "big.bin": "644 small" },
    "Apples",
  ]);

  limitFileSize(rig.relay.pid(), "unlimited");
  await rig.undo(messageId);
  expect(Bun.deepEquals(rig.tree(), before)).toBe(true);
});

test("undoing a turn leaves the owner's own discards as they are, and each can still be undone", async () => {
  await using rig = await startInRepository();
  rig.write({ "back.txt": "mine\n", "gone.txt": "mine too\n" });
  const messageId = await rig.turn(() => rig.write({ "a.txt": "two\n" }));
  await rig.undo((await rig.post("discard", { path: "back.txt" })).body.id);
  const { body: discard } = await rig.post("discard", { path: "gone.txt" });
  await rig.undo(messageId);
  expect(rig.tree()).toEqual({ "a.txt": "644 one\n", "back.txt": "644 mine\n" });
  await rig.undo(discard.id);
  expect(rig.read("gone.txt")).toBe("mine too\n");
});

test("a worktree is put away only once an undo in it is done, and can be undone in again when it is back", async () => {
  const files = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`src/${index}`, `${index}`]));
  await using rig = await startInRepository(files);
  const { id, cwd } = await rig.relay.createConversation("puppet", { worktree: true });
  const messageId = await rig.turn(
    () => {
      rmSync(`${cwd}/src`, { recursive: true });
      writeFiles(cwd, { named: "" });
      git(cwd, "add", "--intent-to-add", "named");
    },
    "Go",
    id,
  );
  const undoing = rig.post("undo", { messageId, keep: ["named"] }, id);
  await until(() => existsSync(`${cwd}/src`));
  await rig.relay.api("PATCH /api/conversations/:id", { params: { id }, body: { archived: true } });
  const { body: undo } = await undoing;
  await until(() => rig.relay.query("SELECT 1 FROM worktrees WHERE state = 'away'").length);
  expect(existsSync(cwd)).toBe(false);
  expect((await rig.post("undo", { messageId: undo.id }, id)).body.error.message).toContain("Unarchive");

  rig.git("gc", "--prune=now");
  await rig.turn(() => expect(readdirSync(`${cwd}/src`)).toHaveLength(400), "Back", id);
  await rig.post("undo", { messageId: undo.id }, id);
  expect(readdirSync(cwd).sort()).toEqual([".git", "named"]);
});

test("undoing an undo of files alone keeps the messages since, and an ignored file that was written is named", async () => {
  await using rig = await startInRepository({ "a.txt": "one\n", ".gitignore": ".env*\n" });
  rig.write({ ".env": "KEY=1\n", ".env.other": "" });
  const messageId = await rig.turn(() => rig.write({ "a.txt": "two\n", ".env": "spoiled\n" }), "Apples");
  expect((await rig.preview(messageId)).leftAlone).toEqual([
    { path: ".env", reason: "ignored", harm: "changed" },
  ]);
  const undo = await rig.undo(messageId, { history: false });
  await rig.turn(() => undefined, "Bananas");
  await rig.undo(undo);
  expect([rig.read("a.txt"), await said(rig)]).toEqual([
    "two\n",
    expect.arrayContaining(["Apples", "Bananas"]),
  ]);
});

test("after an interrupted turn, what changed since it fell silent needs a yes", async () => {
  await using rig = await startInRepository({ "a.txt": "one\n", "docs/b.txt": "b\n" });
  const { id: messageId } = await rig.relay.send(rig.id, "Go");
  const turn = await rig.puppet.nextTurn();
  rig.write({ "a.txt": "two\n" });
  turn.say("Working");
  await until(async () => (await rig.texts(rig.id, "agent")).length);
  await rig.relay.kill();
  for (const worker of rig.relay.workers()) endProcessTree(worker);
  await rig.relay.run("--version");
  rmSync(rig.path("docs/b.txt"));
  await rig.relay.start();
  await rig.relay.untilState(rig.id, "idle");
  expect((await rig.post("undo", { messageId })).body.error.paths).toEqual(["docs/b.txt"]);
});

test("the sheet says so if the agent has switched branch", async () => {
  await using rig = await startInRepository();
  rig.git("checkout", "-b", "feature");
  rig.write({ "b.txt": "b\n" });
  rig.git("add", "b.txt");
  rig.git("commit", "-m", "Older work");
  rig.git("checkout", "main");
  const messageId = await rig.turn(() => rig.git("checkout", "feature"));
  expect((await rig.preview(messageId)).warnings).toEqual([
    expect.stringContaining("was on main then, and stays on feature"),
  ]);
  rig.git("checkout", "main");
  expect(await rig.preview(messageId)).toMatchObject({ files: [], warnings: [] });
  const branched = await rig.turn(() => {
    rig.git("checkout", "-b", "fix");
    rig.write({ "a.txt": "two\n" });
  });
  expect((await rig.preview(branched)).warnings).toEqual([]);
});

test("an undo names what stays staged", async () => {
  await using rig = await startInRepository();
  const messageId = await rig.turn(() => rig.git("mv", "a.txt", "b.txt"));
  const warning = expect.stringMatching(/What is staged stays.*: a\.txt, b\.txt$/);
  expect((await rig.preview(messageId)).warnings).toEqual([warning]);
  expect((await rig.post("undo", { messageId })).body.text).toEqual(warning);
  expect(rig.tree()).toEqual({ "a.txt": "644 one\n" });
});

test.each([
  ["in place", undefined],
  ["in a worktree", true],
])("an undo brings back the sub-folder that the agent worked in and renamed, %s", async (_, worktree) => {
  await using rig = await startInRepository({ "web/a.txt": "one\n" });
  const { relay, puppet } = rig;
  const { id, cwd } = await relay.createConversation("puppet", { cwd: rig.path("web"), worktree });
  const messageId = await rig.turn(() => renameSync(cwd, join(cwd, "../app")), "Rename", id);
  await relay.send(id, "Held");
  await until(async () => (await relay.conversation(id)).hold === "folder_missing");

  expect((await rig.post("undo", { messageId, history: false }, id)).status).toBe(200);
  expect(readTree(join(cwd, ".."))).toEqual({ "web/a.txt": "644 one\n" });
  expect(await relay.conversation(id)).toMatchObject({
    hold: "undone",
    state: expect.not.stringMatching("working"),
  });
  await rig.post("resume", {}, id);
  const { text, agent } = await puppet.nextTurn();
  expect([text.includes("Held"), agent.pid === puppet.turns[0].agent.pid]).toEqual([true, false]);
});

test("an undo names what loses its line in a .gitignore, and nothing that stays ignored", async () => {
  await using rig = await startInRepository({ ".gitignore": "*.log\r\n" });
  const messageId = await rig.turn(() =>
    rig.write({
      ".gitignore": "*.log\r\n*.key\r\n",
      "web/.gitignore": "node_modules/\n",
      "web/node_modules/a.js": "a",
      ":secret.key": "key",
      "run.log": "log",
    }),
  );
  expect((await rig.preview(messageId)).warnings).toEqual([
    expect.stringMatching(/keep them out of the next commit: :secret\.key, web\/node_modules$/),
  ]);
  const { body } = await rig.post("undo", { messageId, keep: [".gitignore"] });
  expect(body.text).toMatch(/next commit: web\/node_modules$/);
});

test("a new link is not taken for the copy of an ignored file of its size", async () => {
  await using rig = await startInRepository({ ".gitignore": ".env\n" });
  rig.write({ ".env": "KEY=1" });
  const messageId = await rig.turn(() => {
    rig.write({ ".env": "KEY=22" });
    symlinkSync("a.txt", rig.path("link"));
  });
  expect((await rig.preview(messageId)).files).toEqual([{ path: "link", action: "remove" }]);
});

test("discarding a file in conflict says that git still counts it so", async () => {
  await using rig = await startInRepository();
  for (const branch of ["theirs", "ours"]) {
    rig.git("switch", "-c", branch, branch === "ours" ? "HEAD^" : "HEAD");
    rig.write({ "a.txt": branch });
    rig.git("commit", "-am", branch);
  }
  expect(() => rig.git("merge", "theirs")).toThrow();
  expect((await rig.post("discard", { path: "a.txt" })).body.text).toContain(
    "in conflict until it is staged",
  );
  expect(rig.read("a.txt")).toBe("ours");
});

test("an undo that empties the conversation's sub-folder says so", async () => {
  await using rig = await startInRepository({ "web/a.txt": "one\n" });
  const messageId = await rig.turn(() => renameSync(rig.path("web"), rig.path("site")));
  await rig.relay.api("PATCH /api/conversations/:id", {
    params: { id: rig.id },
    body: { cwd: rig.path("site") },
  });
  expect((await rig.post("undo", { messageId })).body.text).toContain("works in site, which is now empty");
});

const offersIn = async (rig: UndoRig, id: string) =>
  (await rig.relay.items(id)).filter(({ text }) => text?.includes("deleted folder's changes"));

test.each(["a message", "archiving"])(
  "a worktree that was deleted by hand offers its recorded work back, found by %s",
  async (way) => {
    await using rig = await startInRepository({ "a.txt": "one\n", "old.txt": "old\n" });
    const { relay } = rig;
    const { id, cwd } = await relay.createConversation("puppet", { worktree: true });
    await rig.turn(
      () => writeFiles(cwd, { "a.txt": "two\n", "b.txt": "first\n", "no.txt": "no" }),
      "One",
      id,
    );
    await rig.turn(() => writeFiles(cwd, { "b.txt": "second\n" }) ?? rmSync(join(cwd, "old.txt")), "Two", id);
    await rig.post("discard", { path: "no.txt" }, id);
    const work = readTree(cwd);
    rmSync(cwd, { recursive: true });
    expect((await relay.api("GET /api/worktrees")).worktrees).toMatchObject([
      { state: "failed", problem: expect.stringContaining("has been deleted") },
    ]);
    if (way === "archiving") {
      await relay.api("PATCH /api/conversations/:id", { params: { id }, body: { archived: true } });
      await until(() => relay.query("SELECT 1 FROM worktrees WHERE state = 'away'").length);
    }

    await rig.turn(() => expect(readTree(cwd)).toEqual(rig.tree()), "Three", id);
    const offers = await offersIn(rig, id);
    expect(offers).toHaveLength(1);
    expect((await rig.post("undo", { messageId: offers[0].id }, id)).body).toMatchObject({
      text: "Took 3 files back to before that.",
    });
    expect(readTree(cwd)).toEqual(work);
  },
);

test("a deleted worktree offers nothing that its branch has, and what was committed since needs a yes", async () => {
  await using rig = await startInRepository();
  const { id, cwd } = await rig.relay.createConversation("puppet", { worktree: true });
  const commit = (name: string) => () => writeFiles(cwd, { [name]: "new" }) ?? commitAll(cwd);
  await rig.turn(commit("b.txt"), "One", id);
  rmSync(cwd, { recursive: true });
  await rig.turn(commit("c.txt"), "Two", id);
  expect(await offersIn(rig, id)).toEqual([]);

  rmSync(join(cwd, "c.txt"));
  commitAll(cwd);
  rmSync(cwd, { recursive: true });
  await rig.turn(() => undefined, "Three", id);
  const [offer] = await offersIn(rig, id);
  expect((await rig.preview(offer.id, id)).files).toEqual([
    { path: "c.txt", action: "bring_back", conflict: "changed" },
  ]);
});
