// What Beckon keeps on the disk has a bound, and the owner can see it.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";
import { commitAll, git } from "../workspace/rig.ts";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;

function plant(path: string, daysOld = 0, bytes = 1): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, crypto.getRandomValues(new Uint8Array(bytes)));
  const time = new Date(Date.now() - daysOld * DAY_MS);
  utimesSync(path, time, time);
}

test("old backups and dead drafts go, while the newest five, recent ones and the owner's own names stay", async () => {
  await using relay = await startRelay();
  const backups = join(relay.home, "backups");
  const made = (await relay.run("backup")).stdout.trim();
  utimesSync(made, 0, 0);
  const daily = (day: number) => `beckon-2020-01-0${day}T03-00-00-000Z.db`;
  const kept = [
    ...[1, 2, 3, 4, 5, 6].map((day) => [daily(day), day]),
    ...[6, 7, 8, 9, 10].map((format) => [`before-upgrade-from-format-${format}.db`, 400 - format]),
    ["replaced-2020-01-01T03-00-00-000Z", 900],
    ["before-the-move.db", 900],
    [`${daily(8)}.${process.pid}.tmp`, 0],
  ];
  const gone = [
    [daily(7), 31],
    ["before-upgrade-from-format-5.db", 400],
    [`${daily(9)}.4194305.tmp`, 0],
    [`${daily(9)}.${process.pid}.partial`, 2],
  ];
  for (const [name, daysOld] of [...kept, ...gone]) plant(join(backups, name), daysOld);
  const drafts = ["beckon.db.restoring", "beckon.db.restoring.7.tmp", "cache/build-1f.draft-abc"];
  for (const name of drafts) plant(join(relay.home, name), 2);

  await relay.restart();
  expect(readdirSync(backups).toSorted()).toEqual(kept.map(([name]) => name).toSorted());
  expect(drafts.filter((name) => existsSync(join(relay.home, name)))).toEqual([]);
  expect((await relay.run("logs")).stdout).toContain(`Removed ${made}`);
});

test.each([
  ["a new file", "INCREMENTAL"],
  ["a file of an earlier version", "NONE"],
])("%s gives back the room of what was deleted", async (_name, mode) => {
  await using relay = await startRelay();
  const { id } = await relay.createConversation("demo");
  await relay.kill("SIGTERM");
  const path = join(relay.home, "beckon.db");
  {
    using db = new Database(path);
    if (mode === "NONE") db.run("PRAGMA auto_vacuum = NONE; VACUUM");
    expect(db.query("PRAGMA auto_vacuum").values()).toEqual([[mode === "NONE" ? 0 : 2]]);
    db.run(
      `INSERT INTO meta VALUES ('filler', hex(zeroblob(${10 * MIB}))); DELETE FROM meta WHERE key = 'filler'`,
    );
    db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }
  expect(statSync(path).size).toBeGreaterThan(20 * MIB);

  await relay.start();
  await until(() => statSync(path).size < 6 * MIB, "the file to shrink");
  expect(relay.query("SELECT * FROM pragma_auto_vacuum, pragma_integrity_check")).toEqual([
    { auto_vacuum: 2, integrity_check: "ok" },
  ]);
  expect((await relay.conversation(id)).id).toBe(id);
});

test("a command's output goes after 30 days or a thousand later ones, and its transcript says so", async () => {
  await using relay = await startRelay();
  const { id } = await relay.createConversation("demo");
  const job = (jobId: string) => relay.api("GET /api/jobs/:id", { params: { id: jobId } });
  const [old, crowdedOut, recent] = [0, 1, 2].map(() => crypto.randomUUID());
  for (const jobId of [old, crowdedOut, recent]) {
    const body = { id: jobId, command: "echo printed; exit 3" };
    await relay.api("POST /api/conversations/:id/jobs", { params: { id }, body });
    await until(async () => (await job(jobId)).state === "failed");
  }
  const age = (jobId: string, days: number) =>
    relay.query("UPDATE jobs SET ended_at = ended_at - ? WHERE id = ?", days * DAY_MS, jobId);
  const outputs = async () =>
    (await Promise.all([old, crowdedOut, recent].map(job))).map(({ output }) => output.trim());
  const GONE = "[Its output is no longer kept.]";
  age(old, 31);
  age(crowdedOut, 29);
  await relay.restart();
  expect(await outputs()).toEqual([GONE, "printed", "printed"]);
  expect(await job(old)).toMatchObject({ state: "failed", exitCode: 3 });

  relay.query(
    `INSERT INTO jobs (id, conversation_id, title, state, ended_at)
     WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT i || '', ?, 'x', 'done', ? FROM n`,
    id,
    Date.now() - DAY_MS,
  );
  for (let number = 1; number <= 999; number += 1) mkdirSync(join(relay.home, "jobs", String(number)));
  await relay.restart();
  expect(await outputs()).toEqual([GONE, GONE, "printed"]);
  expect(readdirSync(join(relay.home, "jobs"))).toHaveLength(1000);
});

test("the 101st worktree is refused with its remedy, and those that are put away do not count", async () => {
  await using relay = await startRelay();
  git(relay.folder, "init");
  writeFileSync(join(relay.folder, "a.txt"), "one\n");
  commitAll(relay.folder);
  const create = () => relay.createConversation("demo", { worktree: true });
  await create();
  const columns = "project, git_dir, source, copies_from, branch, base_commit, head";
  relay.query(
    `INSERT INTO worktrees (id, path, state, ${columns})
     WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 99)
     SELECT i || '', path || i, 'failed', ${columns} FROM n, worktrees`,
  );
  await expect(create()).rejects.toThrow(/409.*100 worktrees.*Archive/);
  relay.query("UPDATE worktrees SET state = 'away' WHERE id = '1'");
  await create();
});

test("each part of the home folder is measured, also through a link to another disk", async () => {
  const agents = join(import.meta.dirname, "..", "formats");
  await using relay = await startRelay({ agents });
  const measure = () => relay.api("GET /api/storage");
  const before = await measure();
  expect(before.path).toBe(relay.home);
  expect(before.bytes.database).toBeGreaterThan(100_000);
  expect(before.bytes.agents).toBeGreaterThan(100_000);
  expect(before.freeBytes).toBeGreaterThan(0);

  const parts = ["uploads", "checkpoints", "jobs", "backups", "providers", "other"];
  for (const [index, part] of parts.entries()) plant(join(relay.home, part, "file"), 0, (index + 1) * MIB);
  const { bytes } = await measure();
  expect(parts.map((part) => Math.round((bytes[part] - before.bytes[part]) / MIB))).toEqual([
    1, 2, 3, 4, 5, 6,
  ]);
});
