import { LIST_BRANCHES, parseBranches, slugOf, unusedName } from "./branches.ts";
import type { WorktreeDeps } from "./deps.ts";
import { inertGit } from "./sync-git.ts";
import { usersOf } from "./users.ts";
import type { WorktreeRow } from "./worktree-table.ts";

/** Gives a provisional branch the conversation's title. It never awaits, so two cannot choose the same name. */
export function nameAfterTask(deps: WorktreeDeps, row: WorktreeRow, title: string): void {
  const { store, table, conversations } = deps;
  const git = inertGit(row.path);
  const slug = slugOf(title);
  // If it is on another branch by now, the owner chose that, or a relay died just after renaming it.
  if (slug && git.branch() === row.own_branch) {
    const reserved = table.all().filter(({ git_dir }) => git_dir === row.git_dir);
    const known = parseBranches(git.text(...LIST_BRANCHES));
    const taken = [...known.map(({ name }) => name), ...reserved.map(({ branch }) => branch)];
    git.text("branch", "--move", "--", unusedName(slug, taken));
  }
  const branch = git.branch();
  const isRenamed = git.commitOf(`refs/heads/${row.own_branch}`) === undefined;
  store.commit(() => {
    table.update(row.id, { is_unnamed: 0, branch, own_branch: isRenamed ? branch : undefined });
    for (const { id } of usersOf(deps, row)) conversations.placeInWorktree(id, { branch });
  });
}
