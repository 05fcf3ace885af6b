import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { makeRepository } from "../jobs/rig.ts";
import { type PuppetRelay, startPuppetRelay } from "../rigs/puppet-relay.ts";
import { git, writeFiles } from "../workspace/rig.ts";

let rig: PuppetRelay;
beforeAll(async () => {
  rig = await startPuppetRelay();
});
afterAll(() => rig.close());

function commit(folder: string, name: string, text = "One\n"): void {
  writeFiles(folder, { [name]: text });
  git(folder, "add", "--", name);
  git(folder, "commit", `--message=${name}`);
}

async function changed(id: string, scope?: string): Promise<[string | undefined, string[]]> {
  const { base, files } = await rig.relay.api("GET /api/conversations/:id/changes", {
    params: { id },
    query: { scope },
  });
  return [base, files.map(({ path }) => path)];
}

test("a worktree's branch is measured from where it left its base, uncommitted work included", async () => {
  const shop = makeRepository(rig.relay, "shop");
  git(shop, "switch", "--create", "next");
  commit(shop, "before.txt");
  git(shop, "switch", "main");
  const { id } = await rig.begin("Go", { cwd: shop, worktree: { base: "next" } });
  const { cwd } = await rig.relay.conversation(id);
  commit(cwd, "both.txt");
  commit(cwd, "committed.txt");
  writeFiles(cwd, { "both.txt": "One\nTwo\n", "new.txt": "New\n" });
  git(shop, "switch", "next");
  commit(shop, "since.txt");

  const own = ["both.txt", "committed.txt", "new.txt"];
  expect(await changed(id)).toEqual([undefined, ["both.txt", "new.txt"]]);
  expect(await changed(id, "branch")).toEqual(["next", own]);
  const query = { path: "both.txt", scope: "branch" };
  const { file } = await rig.relay.api("GET /api/conversations/:id/diff", { params: { id }, query });
  expect(file).toMatchObject({ status: "added", added: 2 });

  git(shop, "switch", "main");
  git(cwd, "merge", "--no-edit", "next");
  expect(await changed(id, "branch")).toEqual(["next", own]);
  git(shop, "branch", "--delete", "--force", "next");
  expect((await changed(id, "branch"))[1]).toEqual([...own, "since.txt"]);

  expect((await rig.relay.api("GET /api/filters")).folders).toEqual([shop]);
  expect(
    (await rig.relay.api("GET /api/conversations", { query: { cwd: shop } })).conversations,
  ).toMatchObject([{ id }]);
});

test("elsewhere the base is the default branch, and on that branch its upstream", async () => {
  const origin = makeRepository(rig.relay, "origin");
  const cwd = join(rig.relay.userHome, "copy");
  git(origin, "clone", origin, cwd);
  const { id } = await rig.relay.createConversation("puppet", { cwd });
  commit(cwd, "unpushed.txt");
  expect(await changed(id, "branch")).toEqual(["origin/main", ["unpushed.txt"]]);
  git(cwd, "switch", "--create", "topic");
  commit(cwd, "topic.txt");
  expect(await changed(id, "branch")).toEqual(["main", ["topic.txt"]]);

  const alone = await rig.relay.createConversation("puppet", { cwd: origin });
  writeFiles(origin, { "new.txt": "New\n" });
  expect(await changed(alone.id, "branch")).toEqual([undefined, ["new.txt"]]);
});

test("a branch lists its own commits, each with its diff, also after an update from the remote", async () => {
  const origin = makeRepository(rig.relay, "upstream");
  const shop = join(rig.relay.userHome, "clone");
  git(origin, "clone", origin, shop);
  commit(shop, "owners-unpushed.txt");
  const { id } = await rig.begin("Go", { cwd: shop, worktree: true });
  const { cwd } = await rig.relay.conversation(id);
  const changes = (query: object) =>
    rig.relay.api("GET /api/conversations/:id/changes", { params: { id }, query });
  commit(cwd, "--first.txt");
  commit(cwd, "second.txt");
  commit(origin, "theirs.txt");
  git(shop, "fetch");

  const { commits, ...branch } = await changes({ scope: "branch" });
  expect(branch).toMatchObject({ base: "main", ahead: 2, behind: 1 });
  expect(commits).toMatchObject([{ subject: "second.txt", author: "Test" }, { subject: "--first.txt" }]);
  expect(await changes({})).toMatchObject({ files: [], workIn: "branch" });
  writeFiles(cwd, { "second.txt": "Later\n" });
  expect(await changes({})).toMatchObject({ files: { length: 1 }, workIn: "branch" });
  expect((await changes({ commit: commits[0].id })).files).toMatchObject([{ path: "second.txt", added: 1 }]);
  const query = { commit: commits[0].id, path: "second.txt" };
  const { hunks } = await rig.relay.api("GET /api/conversations/:id/diff", { params: { id }, query });
  expect(hunks[0].lines).toMatchObject([{ kind: "added", text: "One" }]);
  await expect(changes({ commit: "--output=x" })).rejects.toThrow("422");
  await expect(changes({ commit: "abcdef012345" })).rejects.toThrow("404");

  // Now the branch holds a commit that only main has, and one that only origin/main has.
  git(cwd, "merge", "--no-edit", "origin/main");
  expect(await changed(id, "branch")).toEqual(["main", ["--first.txt", "second.txt"]]);
  expect(await changes({ scope: "branch" })).toMatchObject({ ahead: 3, behind: 0, commits: { length: 3 } });

  const marker = join(rig.relay.root, "driver-ran");
  git(shop, "config", "merge.own.driver", `touch ${marker}`);
  git(shop, "config", "merge.default", "own");
  commit(origin, "owners-unpushed.txt", "Theirs\n");
  git(cwd, "pull", "--no-rebase", "--no-edit", "--strategy=ours", "origin", "main");
  await changes({ scope: "branch" });
  expect(existsSync(marker)).toBe(false);
});
