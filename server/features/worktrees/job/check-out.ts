// Checks a branch out in the annex, and moves it into place once it is whole. So no one ever works in half a checkout.
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../../../shared/http/errors.ts";
import { count } from "../../../../shared/text/count.ts";
import { unusedName } from "../branches.ts";
import { inertGit } from "../sync-git.ts";
import { clearDeleted } from "./deleted-by-hand.ts";
import { copyIncluded, findIncluded, hasChangedSince } from "./included.ts";
import { removeTree, type Site } from "./site.ts";
import { fillSubmodules } from "./submodules.ts";

const CHECKED_OUT = "checked out";

export function checkOut(site: Site): void {
  const { path, annex, report, order } = site;
  const clearDraft = (): void => {
    removeTree(dirname(annex.draft));
    site.unregister(annex.draft);
  };
  clearDeleted(site);
  clearDraft();
  const included = findIncluded(site);
  if (order.trustedUntil !== null && hasChangedSince(included, order.trustedUntil)) report.isTrusted = false;
  const branch = freeBranch(site);
  try {
    console.log(`Checking out ${branch}`);
    mkdirSync(dirname(annex.draft), { recursive: true });
    site.repository().text("worktree", "add", "--no-checkout", "--", annex.draft, branch);
    site.writer(annex.draft).text("read-tree", "-m", "-u", "HEAD");
    if (included.names.length > 0) console.log(`Copying ${count(included.names.length, "included file")}`);
    copyIncluded(included, annex.draft);
    writeFileSync(annex.unfinished, CHECKED_OUT);
    renameSync(annex.draft, path);
  } catch (error) {
    clearDraft();
    throw error;
  }
}

/** Makes the branch if it is not there. If another working tree has it, this gives a new one at the same commit. */
function freeBranch(site: Site): string {
  const { report, order, upstream } = site;
  const { branch = site.branch, head = site.head } = report;
  const git = site.repository();
  const branches = site.branches();
  const found = branches.find(({ name, remote }) => name === branch && !remote);
  if (found && !found.checkedOutAt) return branch;
  if (found) {
    const name = unusedName(
      branch,
      branches.map((each) => each.name),
    );
    git.text("branch", "--no-track", name, found.commit);
    report.notices.push(
      `${branch} is checked out in ${found.checkedOutAt}, so this is on a new branch from it, ${name}.`,
    );
    return name;
  }
  const name = unusedName(
    branch,
    branches.flatMap((each) => (each.remote ? [] : each.name)),
  );
  if (order.isNew && upstream) git.text("branch", "--track", name, `refs/remotes/${upstream}`);
  else {
    const start = git.commitOf(head) ?? git.commitOf(site.base_ref ?? site.base_commit) ?? "HEAD";
    git.text("branch", "--no-track", name, start);
    if (!order.isNew)
      report.notices.push(
        `The branch ${branch} had been deleted, and was made again at ${start.slice(0, 8)}.`,
      );
  }
  if (name !== branch)
    report.notices.push(`Another branch rules out the name ${branch}, so this is on ${name}.`);
  return name;
}

/** The steps that need the worktree's final path. If one fails, the owner is told and the worktree is usable. */
export async function finishCheckout(site: Site): Promise<void> {
  const { path, annex, report, order } = site;
  const isFresh = (await Bun.file(annex.unfinished).text()) === CHECKED_OUT;
  const attempt = (step: () => void, failure: string): void => {
    try {
      step();
    } catch (error) {
      report.notices.push(`${failure} ${messageOf(error)}`);
    }
  };
  attempt(
    () => fillSubmodules(site, path, [site.copies_from, site.source]),
    "A submodule is missing. Run `git submodule update --init --recursive` in the worktree once this is mended:",
  );
  if (isFresh && report.isTrusted)
    attempt(() => runHook(site), "The repository's post-checkout hook failed.");
  if (order.isNew && !order.isSeeded)
    attempt(() => mentionUncommitted(site), "Uncommitted changes stay in their folder.");
  site.discard(annex.unfinished, dirname(annex.draft));
}

/** As `git worktree add` would have, in the owner's terminal. */
function runHook({ path }: Site): void {
  const git = inertGit(path);
  const head = git.line("rev-parse", "HEAD");
  const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(head.length), head, "1"];
  const { success } = Bun.spawnSync([git.launch.program, ...hook], {
    cwd: path,
    stdout: "inherit",
    stderr: "inherit",
  });
  if (!success) throw new Error("Its output is above.");
}

/** Only if the worktree begins at that folder's own commit, where the owner may well expect them to come along. */
function mentionUncommitted({ copies_from: from, base_ref, head, report }: Site): void {
  if (base_ref === null || !existsSync(join(from, ".git"))) return;
  const git = inertGit(from);
  if (git.commitOf("HEAD") !== head) return;
  const changes = git.names(
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignore-submodules=dirty",
  ).length;
  if (changes > 0)
    report.notices.push(
      `${from} has ${count(changes, "uncommitted change")}, which this worktree does not have.`,
    );
}
