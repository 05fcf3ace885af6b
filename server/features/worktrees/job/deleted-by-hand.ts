import { cpSync } from "node:fs";
import { join } from "node:path";
import { unusedName } from "../branches.ts";
import { inertGit } from "../sync-git.ts";
import { countLoose, leftBehind, unpushedIn } from "./loose-commits.ts";
import type { Site } from "./site.ts";
import { repositoriesIn } from "./survey.ts";

/** Git's folder for a worktree outlives the worktree. This saves the commits that only it knows, and then drops it. */
export function clearDeleted(site: Site): void {
  for (const entry of site.entriesFor(site.path)) {
    const git = inertGit(entry, { GIT_DIR: entry });
    const head = git.commitOf("HEAD");
    site.report.head = head;
    site.report.branch = git.branch();
    for (const tip of head ? [head, ...leftBehind(git)] : []) {
      if (countLoose(git, [tip]) === 0) continue;
      const name = unusedName(
        `${site.branch}-detached`,
        site.branches().map((each) => each.name),
      );
      git.text("branch", "--no-track", name, tip);
      site.report.notices.push(`Its commits that were on no branch are now on ${name}.`);
    }
    if (
      repositoriesIn(join(entry, "modules")).some(
        (each) => unpushedIn(inertGit(each, { GIT_DIR: each, GIT_WORK_TREE: each })).length > 0,
      )
    ) {
      const saved = join(site.git_dir, "beckon-submodules", `${site.id}-${Date.now()}`);
      cpSync(join(entry, "modules"), saved, { recursive: true });
      site.report.notices.push(
        `Its submodules had commits that were never pushed. Their repositories are now in ${saved}.`,
      );
    }
  }
  site.unregister(site.path);
}
