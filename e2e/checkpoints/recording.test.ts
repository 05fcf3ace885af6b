// What a checkpoint holds, what it costs, and when it goes.
import { expect, test } from "bun:test";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { until } from "../rigs/until.ts";
import { commitAll, git, writeFiles } from "../workspace/rig.ts";
import { readTree, startInRepository, type UndoRig } from "./rig.ts";

const blobsOf = ({ relay }: UndoRig) =>
  readdirSync(join(relay.home, "checkpoints/blobs")).map((name) =>
    readFileSync(join(relay.home, "checkpoints/blobs", name), "latin1"),
  );

test("an undo gives back bytes, modes and links, tracked or not, whatever the names", async () => {
  await using rig = await startInRepository({
    "a.txt": "one\n",
    "run.sh": "#!/bin/sh\n",
    "dir/b.txt": "b\n",
    "becomes-dir": "file\n",
    "image.bin": Buffer.from([0, 255, 13, 10, 1]),
    ':(glob)* "q"\n.txt': "odd\n",
  });
  const notUtf8 = Buffer.from(rig.path("caf\xe9.txt"), "latin1");
  const outside = join(rig.relay.userHome, "outside");
  writeFiles(outside, { "b.txt": "not the project's\n" });
  rig.write({ "secret.key": "key\n", "a.txt": "the owner's edit\n", ["__proto__"]: "p\n" });
  writeFileSync(notUtf8, "latin\n");
  chmodSync(rig.path("secret.key"), 0o600);
  symlinkSync("a.txt", rig.path("link"));
  mkdirSync(rig.path("empty"));
  const before = rig.tree();

  const message = await rig.turn(() => {
    for (const name of ["secret.key", "link", "dir", "becomes-dir", "__proto__", ':(glob)* "q"\n.txt'])
      rmSync(rig.path(name), { recursive: true });
    rmSync(notUtf8);
    symlinkSync(outside, rig.path("dir"));
    chmodSync(rig.path("run.sh"), 0o755);
    rig.write({
      "a.txt": "the agent's\n",
      "image.bin": "",
      link: "now a file",
      "becomes-dir/x": "x",
      "new/deep/c.txt": "c",
      "empty/d": "d",
    });
  });
  const after = rig.tree();
  const undo = await rig.undo(message);
  expect(rig.tree()).toEqual(before);
  expect(rig.read("__proto__")).toBe("p\n");
  expect([existsSync(rig.path("new")), existsSync(rig.path("empty"))]).toEqual([false, true]);
  expect(readTree(outside)).toEqual({ "b.txt": "644 not the project's\n" });

  await rig.undo(undo);
  expect(rig.tree()).toEqual(after);
});

test("files that git converts or assumes unchanged come back byte for byte, and nothing of the repository's runs or changes", async () => {
  await using rig = await startInRepository({
    ".gitattributes": "*.txt text=auto\n*.dat filter=rot\n",
    "crlf.txt": "a\r\nb\n",
    "local.conf": "shared\n",
  });
  rig.git("config", "filter.rot.clean", "tr a-z n-za-m");
  rig.write({ "x.dat": "plain\n" });
  rig.git("add", "x.dat");
  rig.git("commit", "-m", "Filtered");
  rig.git("update-index", "--assume-unchanged", "local.conf");
  rig.write({ "local.conf": "mine\n", "staged.txt": "staged\n" });
  rig.git("add", "staged.txt");
  const trap = `touch ${join(rig.relay.userHome, "ran")}`;
  for (const key of ["filter.rot.clean", "filter.rot.smudge", "filter.rot.process", "core.fsmonitor"])
    rig.git("config", key, trap);
  writeFileSync(rig.path(".git/hooks/post-index-change"), `#!/bin/sh\n${trap}\n`, { mode: 0o755 });
  const [before, repository] = [rig.tree(), readTree(rig.path(".git"))];

  const message = await rig.turn(() =>
    rig.write({ "crlf.txt": "c\n", "local.conf": "gone\n", "x.dat": "other\n" }),
  );
  await rig.undo(message);
  expect(rig.tree()).toEqual(before);
  expect(readTree(rig.path(".git"))).toEqual(repository);
  expect(existsSync(join(rig.relay.userHome, "ran"))).toBe(false);
});

test("the owner's untracked and ignored files outlast an undo of a turn that edits .gitignore", async () => {
  await using rig = await startInRepository({ "a.txt": "one\n", ".gitignore": ".env\ndata/\n" });
  rig.write({ ".env": "KEY=1\n", "data/raw.csv": "1,2\n", "results/run.json": "{}", "notes.md": "mine\n" });
  const before = rig.tree();
  const message = await rig.turn(() =>
    rig.write({
      ".gitignore": "results/\nnotes.md\n",
      "notes.md": "spoiled\n",
      "a.txt": "two\n",
      "b.txt": "new\n",
    }),
  );
  const preview = await rig.preview(message);
  expect(preview.files.map(({ path, action }) => `${action} ${path}`).sort()).toEqual([
    "remove b.txt",
    "restore .gitignore",
    "restore a.txt",
    "restore notes.md",
  ]);
  expect(preview.leftAlone).toEqual([
    { path: ".env", reason: "ignored" },
    { path: "data/raw.csv", reason: "ignored" },
  ]);
  await rig.undo(message);
  expect(rig.tree()).toEqual(before);
});

test("unchanged files are not read, and a huge one is named once and left alone", async () => {
  const many = Object.fromEntries(
    Array.from({ length: 2000 }, (_, index) => [`src/${index % 20}/${index}.ts`, `tracked ${index}\n`]),
  );
  await using rig = await startInRepository(many);
  rig.write({ "dump.bin": "", "results.bin": Buffer.alloc(15e6, 1) });
  truncateSync(rig.path("dump.bin"), 5e9);
  const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${rig.relay.pid()}/io`, "utf8"))[1]);

  const first = await rig.turn(() => rig.write({ "src/0/0.ts": "edited\n" }));
  expect(blobsOf(rig).filter((blob) => blob.startsWith("tracked"))).toEqual(["tracked 0\n"]);
  const readBefore = bytesRead();
  await rig.turn(() => rig.write({ "made.bin": "" }) ?? truncateSync(rig.path("made.bin"), 30e6));
  expect(bytesRead() - readBefore).toBeLessThan(15e6);
  expect(await rig.texts(rig.id, "notice")).toEqual([
    "Too large for checkpoints, so an undo leaves alone: dump.bin",
  ]);

  expect((await rig.preview(first)).leftAlone).toEqual([
    { path: "dump.bin", reason: "large" },
    { path: "made.bin", reason: "large" },
  ]);
  await rig.undo(first);
  expect([
    rig.read("src/0/0.ts"),
    Bun.file(rig.path("dump.bin")).size,
    Bun.file(rig.path("made.bin")).size,
  ]).toEqual(["tracked 0\n", 5e9, 30e6]);
});

test("commits stay and are named, and an undo needs nothing that git may prune", async () => {
  await using rig = await startInRepository({ "a.txt": "one\n", "gone.txt": "gone\n" });
  const before = rig.tree();
  const message = await rig.turn(() => {
    rig.write({ "a.txt": "two\n", "b.txt": "b\n" });
    rmSync(rig.path("gone.txt"));
    rig.git("add", "--all");
    rig.git("commit", "--amend", "-m", "Rewrite it all");
  });
  rig.git("reflog", "expire", "--expire=now", "--all");
  rig.git("gc", "--prune=now");
  const head = rig.git("rev-parse", "HEAD");
  expect((await rig.preview(message)).commits).toEqual(["Rewrite it all"]);
  await rig.undo(message);
  expect([rig.tree(), rig.git("rev-parse", "HEAD")]).toEqual([before, head]);
});

test("a turn in a sub-folder is recorded across the repository and its submodules, and a nested repository is left alone", async () => {
  await using rig = await startInRepository({ "app/a.txt": "one\n", "lib/b.txt": "b\n" });
  rig.addSubmodule("vendor");
  const before = rig.tree();
  const { id } = await rig.relay.createConversation("puppet", { cwd: rig.path("app") });
  const work = () => {
    rig.write({
      "app/a.txt": "two\n",
      "lib/b.txt": "x\n",
      "vendor/c.txt": "y\n",
      "vendor/new.txt": "z\n",
      "clone/d.txt": "d\n",
    });
    commitAll(rig.path("clone"));
  };
  const messageId = await rig.turn(work, "Go", id);
  const { files, leftAlone } = await rig.preview(messageId, id);
  expect(files.map(({ path }) => path).sort()).toEqual([
    "../lib/b.txt",
    "../vendor/c.txt",
    "../vendor/new.txt",
    "a.txt",
  ]);
  expect(leftAlone).toEqual([{ path: "../clone", reason: "repository" }]);
  await rig.post("undo", { messageId }, id);
  expect(rig.tree()).toEqual({ ...before, "clone/d.txt": "644 d\n" });
});

test("a repository with no commits yet, and one in the middle of a merge, are recorded too", async () => {
  await using rig = await startInRepository();
  rig.git("checkout", "-b", "side");
  rig.write({ "a.txt": "side\n" });
  rig.git("commit", "-am", "Side");
  rig.git("checkout", "main");
  rig.write({ "a.txt": "main\n" });
  rig.git("commit", "-am", "Main");
  expect(() => rig.git("merge", "side")).toThrow();
  const conflicted = rig.tree();
  await rig.undo(await rig.turn(() => rig.write({ "a.txt": "resolved badly\n" })));
  expect([rig.tree(), rig.git("status", "--short")]).toEqual([conflicted, "UU a.txt\n"]);
  expect(await rig.texts(rig.id, "undo")).toEqual([expect.stringContaining("A merge is in progress")]);

  rmSync(rig.path(".git"), { recursive: true });
  rig.git("init");
  const message = await rig.turn(() => {
    rig.write({ "a.txt": "first\n", "b.txt": "b\n" });
    commitAll(rig.relay.folder);
  });
  await rig.undo(message);
  expect(rig.tree()).toEqual(conflicted);
});

test("when a checkpoint fails, the turn runs and says that it cannot be undone", async () => {
  await using rig = await startInRepository();
  renameSync(rig.path(".git/index"), rig.path(".git/good"));
  rig.write({ ".git/index": "damaged".repeat(10) });
  const messageId = await rig.turn(() => rig.write({ "a.txt": "two\n" }));
  expect(await rig.texts(rig.id, "notice")).toEqual([
    expect.stringMatching(/^This turn's changes to files cannot be undone\. Git could not read/),
  ]);
  expect(await rig.preview(messageId)).toMatchObject({ files: [], turns: 1, unrecordedTurns: 1 });
  expect((await rig.post("undo", { messageId, history: false })).body.error.message).toContain(
    "no checkpoint",
  );

  renameSync(rig.path(".git/good"), rig.path(".git/index"));
  await rig.undo(await rig.turn(() => rig.write({ "a.txt": "three\n" })));
  expect(rig.read("a.txt")).toBe("two\n");
});

test("the agent starts while a checkpoint is taken, and gets its message once that has run out of time", async () => {
  await using rig = await startInRepository();
  // Git waits for a writer to this pipe, as it would for a folder that is too slow to read.
  rmSync(rig.path(".git/info/exclude"));
  Bun.spawnSync(["mkfifo", rig.path(".git/info/exclude")]);
  await rig.relay.send(rig.id, "Go");
  await until(
    () => rig.relay.query("SELECT 1 FROM conversations WHERE session_id NOT NULL").length,
    "the agent's start",
  );
  expect(rig.puppet.turns).toEqual([]);
  await rig.puppet.nextTurn();
  expect(await rig.texts(rig.id, "notice")).toEqual([
    expect.stringContaining("cannot be undone. Recording them took over 10 s"),
  ]);
});

test("checkpoints go after 30 days and with their conversation, and outside a repository there are none", async () => {
  await using rig = await startInRepository();
  const holds = (text: string) => blobsOf(rig).includes(text);
  const old = await rig.turn(() => rig.write({ "old.txt": "old\n" }));
  rmSync(rig.path("old.txt"));
  const recent = await rig.turn(() => rig.write({ "a.txt": "recent\n" }));
  rig.relay.query("UPDATE checkpoints SET ended_at = ended_at - 31 * 86400000 WHERE item_id = ?", old);
  await rig.relay.restart();
  await until(() => !existsSync(join(rig.relay.home, "checkpoints/blobs", Bun.SHA256.hash("old\n", "hex"))));
  expect([holds("one\n"), holds("recent\n")]).toEqual([true, true]);
  expect([(await rig.preview(old)).unrecordedTurns, (await rig.preview(recent)).unrecordedTurns]).toEqual([
    1, 0,
  ]);

  await rig.relay.api("DELETE /api/conversations/:id", { params: { id: rig.id } });
  await until(() =>
    ["blobs", "folders"].every((name) => readdirSync(join(rig.relay.home, "checkpoints", name)).length === 0),
  );

  await using plain = await startPuppetRelay();
  git(plain.relay.userHome, "init");
  (await plain.begin()).turn.end();
  expect(plain.relay.query("SELECT * FROM checkpoints")).toEqual([]);
});

test("past 5 GiB the oldest turns lose their checkpoints, but never those of the last day", async () => {
  await using rig = await startInRepository();
  const blob = (text: string) => join(rig.relay.home, "checkpoints/blobs", Bun.SHA256.hash(text, "hex"));
  const turns: string[] = [];
  for (const [text, daysAgo] of Object.entries({ first: 5, second: 4, third: 3, today: 0, later: 0 })) {
    turns.push(await rig.turn(() => rig.write({ "data.bin": text })));
    rmSync(rig.path("data.bin"));
    rig.relay.query(
      "UPDATE checkpoints SET ended_at = ended_at - ? WHERE item_id = ?",
      daysAgo * 86400000,
      turns.at(-1),
    );
  }
  const left = () =>
    rig.relay.query("SELECT item_id FROM checkpoints ORDER BY number").map(({ item_id }) => item_id);
  async function grow(large: string[], pushesOut: string) {
    // A file that is only made longer takes no room.
    for (const text of large) truncateSync(blob(text), 3 * 2 ** 30);
    await rig.relay.restart();
    await until(() => !existsSync(blob(pushesOut)));
  }
  await grow(["second", "third"], "second");
  expect(left()).toEqual(turns.slice(2));
  await grow(["today", "later"], "third");
  expect(left()).toEqual(turns.slice(3));
  expect([blob("today"), blob("later")].map(existsSync)).toEqual([true, true]);
});

test("what was ignored and has been renamed stays, and a file that one turn ignored and the next deleted comes back", async () => {
  await using rig = await startInRepository({ "a.txt": "one\n", ".gitignore": ".env\ndata/\n" });
  rig.write({ ".env": "KEY=1\n", "data/raw.csv": "1,2\n", "notes/mine.txt": "mine\n" });
  const first = await rig.turn(() => rig.write({ ".gitignore": ".env\ndata/\nnotes/\n" }));
  await rig.turn(() => {
    for (const [from, to] of [
      [".env", "env.txt"],
      ["data", "fixtures"],
      ["a.txt", "b.txt"],
    ])
      renameSync(rig.path(from), rig.path(to));
    rmSync(rig.path("notes"), { recursive: true });
  });
  await rig.turn(() => renameSync(rig.path("env.txt"), rig.path("config.txt")));
  const { leftAlone } = await rig.preview(first);
  expect(leftAlone.map(({ path, reason }) => `${reason} ${path}`)).toEqual(
    expect.arrayContaining(["moved config.txt", "moved fixtures/raw.csv", "ignored .env"]),
  );
  await rig.undo(first);
  expect(Object.keys(rig.tree()).sort()).toEqual([
    ".gitignore",
    "a.txt",
    "config.txt",
    "fixtures/raw.csv",
    "notes/mine.txt",
  ]);
});

test("checkpoints follow a repository that gains a submodule, or stops being sparse", async () => {
  await using rig = await startInRepository({ "in/a": "a\n", "out/b": "b\n" });
  rig.git("checkout", "-b", "side");
  rig.write({ "out/b": "side\n" });
  rig.git("commit", "-am", "Side");
  rig.git("checkout", "main");
  rig.git("sparse-checkout", "set", "in");
  expect((await rig.preview(await rig.turn(() => rig.git("merge", "side")))).files).toEqual([]);

  rig.git("sparse-checkout", "disable");
  await rig.undo(await rig.turn(() => rig.write({ "out/b": "edited\n" })));
  rig.addSubmodule("vendor");
  await rig.undo(await rig.turn(() => rig.write({ "vendor/c.txt": "edited\n" })));
  expect(["out/b", "vendor/c.txt"].map(rig.read)).toEqual(["side\n", "c\n"]);
  expect((await rig.post("discard", { path: "vendor/c.txt" })).body.error.message).toContain(
    "repository of its own",
  );
});

test("uncommitted work comes back even if the turn removed its submodule, or the repository", async () => {
  await using rig = await startInRepository();
  rig.addSubmodule("vendor");
  rig.write({ "vendor/c.txt": "mine\n", "notes.txt": "mine too\n" });
  const first = await rig.turn(() => rig.git("submodule", "deinit", "--force", "vendor"));
  expect((await rig.preview(first)).leftAlone).toEqual([
    { path: "vendor", reason: "repository", harm: "changed" },
  ]);
  await rig.turn(() => [".git", "notes.txt"].map((name) => rmSync(rig.path(name), { recursive: true })));
  expect(await rig.texts(rig.id, "notice")).toEqual([
    expect.stringContaining("except those to files that were not committed"),
  ]);
  await rig.undo(first);
  expect(["vendor/c.txt", "notes.txt"].map(rig.read)).toEqual(["mine\n", "mine too\n"]);
});

test("a steer leaves no gap in the record", async () => {
  await using rig = await startInRepository(undefined, { steers: true });
  const before = rig.tree();
  const message = await rig.turn(async () => {
    const steering = rig.relay.send(rig.id, "Also this", { delivery: "steer" });
    for (let index = 0; rig.puppet.turns[0].steers.length === 0; index++) {
      rig.write({ [`${index}.txt`]: "new" });
      await Bun.sleep(2);
    }
    await steering;
  });
  await rig.undo(message);
  expect(rig.tree()).toEqual(before);
});

test("a new file needs a yes if it may be the last copy of an ignored one, whose fate is named", async () => {
  await using rig = await startInRepository({ ".gitignore": ".env\n*.db\n" });
  rig.write({ ".env": "KEY=1\n", "x.db": "rows" });
  const blanked = await rig.turn(() =>
    rig.write({ "env.old": "KEY=1\n", ".env": "", "new.txt": "unrelated" }),
  );
  expect((await rig.post("undo", { messageId: blanked })).body.error.paths).toEqual(["env.old"]);
  const messageId = await rig.turn(
    () => rig.write({ "data.txt": "rows, edited" }) ?? rmSync(rig.path("x.db")),
  );
  expect(await rig.preview(messageId)).toMatchObject({
    files: [{ path: "data.txt", conflict: "copy" }],
    leftAlone: [{ path: "x.db", harm: "gone" }],
  });
  const { body } = await rig.post("undo", { messageId, keep: ["data.txt"] });
  expect(body.text).toEndWith("Not recorded, so not brought back: x.db. Left alone: data.txt");
});

test("a file that a turn moved in from an unrecorded place stays, whatever else the turns did", async () => {
  await using rig = await startInRepository({
    ".gitignore": "data/\n",
    "old.txt": "old\n",
    "config.json": "template\n",
    "renamed.txt": "tracked\n",
  });
  const downloads = join(rig.relay.userHome, "Downloads");
  // File times are coarse, so the owner's files are made clearly between the turns.
  const tick = (from = Date.now()) => until(() => Date.now() > from + 30);
  const first = await rig.turn(() => rig.write({ "made.txt": "the agent's\n" }));
  await tick();
  rig.write({ "data/results.csv": "1,2\n", "data/config.json": "mine\n", "data/other": "" });
  writeFiles(downloads, { "logo.png": "logo" });
  await tick();
  await rig.turn(() => {
    renameSync(rig.path("data/results.csv"), rig.path("results.csv"));
    renameSync(rig.path("data/config.json"), rig.path("config.json"));
    renameSync(join(downloads, "logo.png"), rig.path("logo.png"));
    renameSync(rig.path("made.txt"), rig.path("made-2.txt"));
    renameSync(rig.path("renamed.txt"), rig.path("renamed-2.txt"));
    appendFileSync(rig.path("renamed-2.txt"), "and edited\n");
    rmSync(rig.path("old.txt"));
  });
  expect((await rig.post("undo", { messageId: first })).body.error.paths).toEqual(["config.json"]);
  await rig.undo(first, { keep: ["config.json"] });
  expect(Object.keys(rig.tree()).sort()).toEqual([
    ".gitignore",
    "config.json",
    "data/other",
    "logo.png",
    "old.txt",
    "renamed.txt",
    "results.csv",
  ]);
});

test("past 500 MiB in all, the largest files are left out", async () => {
  await using rig = await startInRepository();
  for (let index = 0; index < 26; index++) {
    rig.write({ [`${index}.bin`]: "" });
    truncateSync(rig.path(`${index}.bin`), 20 * 1024 * 1024 - Math.sign(index));
  }
  await rig.turn(() => undefined);
  expect(await rig.texts(rig.id, "notice")).toEqual([
    "Too large for checkpoints, so an undo leaves alone: 0.bin",
  ]);
});

test("a discard whose copy has expired says so, and takes back no later turn", async () => {
  await using rig = await startInRepository();
  rig.write({ "a.txt": "mine\n" });
  const { body: discard } = await rig.post("discard", { path: "a.txt" });
  await rig.turn(() => rig.write({ "b.txt": "a month of work\n" }));
  rig.relay.query("UPDATE checkpoints SET ended_at = ended_at - 31 * 86400000 WHERE kind = 'discard'");
  await rig.relay.restart();
  await until(() => rig.relay.query("SELECT 1 FROM checkpoints WHERE kind = 'discard'").length === 0);
  expect(await rig.preview(discard.id)).toMatchObject({
    files: [],
    warnings: [expect.stringContaining("kept for 30 days")],
  });
});

test("a restore keeps the copies that only the replaced database knows, so undoing it loses nothing", async () => {
  await using rig = await startInRepository();
  const { relay } = rig;
  async function restore(backup: string) {
    await relay.kill("SIGTERM");
    expect((await relay.run("restore", "--keep-access", backup)).code).toBe(0);
    await relay.start();
  }
  const copy = join(relay.userHome, "copy.db");
  await relay.run("backup", copy);
  rig.write({ "a.txt": "the only copy\n" });
  const { body: discard } = await rig.post("discard", { path: "a.txt" });

  await restore(copy);
  await rig.turn(() => rig.write({ "b.txt": "since the restore\n" }));
  await relay.api("DELETE /api/conversations/:id", { params: { id: rig.id } });
  const blob = join(relay.home, "checkpoints/blobs", Bun.SHA256.hash("since the restore\n", "hex"));
  await until(() => !existsSync(blob));
  const backups = join(relay.home, "backups");
  await restore(
    join(
      backups,
      readdirSync(backups).find((name) => name.startsWith("replaced-")),
    ),
  );
  await rig.undo(discard.id);
  expect(rig.read("a.txt")).toBe("the only copy\n");
});
