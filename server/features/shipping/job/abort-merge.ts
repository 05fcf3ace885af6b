// Gives up a merge. `git merge --abort` alone would destroy what has been mended, and all that has been staged since
// the merge began: after an agent's `git add --all`, that is the owner's uncommitted work too.
import { join } from "node:path";
import { splitNames } from "../../../platform/git/git.ts";
import { Failure } from "./order.ts";
import type { OwnersGit } from "./owners-git.ts";

const KEPT_REF = "refs/beckon/given-up";

export async function abortMerge(git: OwnersGit, scratch: string): Promise<void> {
  const again = ["--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"];
  const [result = "", ...conflicts] = splitNames(
    git.read(["merge-tree", ...again, "HEAD", "MERGE_HEAD"], { mayConflict: true }),
  );
  const changed = splitNames(git.read(["diff-tree", "-r", "-z", "--name-only", "HEAD", result]));
  const input = [...changed, ...conflicts].map((name) => `${name}\0`).join("");

  // The last commit, with just the merge's files as they are on disk.
  const env = { GIT_INDEX_FILE: join(scratch, "index") };
  git.read(["read-tree", "HEAD"], { env });
  git.read(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { env, input });
  const tree = git.read(["write-tree"], { env }).trim();
  const kept = git.read(["commit-tree", tree, "-p", "HEAD", "-m", "A merge that was given up"]).trim();
  git.read(["update-ref", "--create-reflog", KEPT_REF, kept]);

  // Git puts back only the files in which the index differs from the last commit.
  git.read(["read-tree", "--reset", tree]);
  git.ask("update-index", "-q", "--refresh");
  await git.run(
    ["merge", "--abort"],
    () => new Failure("agent", "The merge still waits. The reason is above."),
  );
  console.log(`The merge is given up. Commit ${kept.slice(0, 10)} keeps its files as they were.`);
}
