// Commits the chosen files as they are on disk, and nothing else. The commit is put together in a copy of the index,
// so what else is staged stays out of it and stays staged, and a refusing hook leaves the real index as it was.
import { join, relative, resolve } from "node:path";
import type { ChangedFile } from "../../../../shared/features/changes.ts";
import { oneLine } from "../../../../shared/text/clip.ts";
import { readable } from "../../../platform/files/raw-paths.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { type GitEnvironment, splitNames } from "../../../platform/git/git.ts";
import { copyIndex } from "../../../platform/git/repository.ts";
import { Failure, type StepOf } from "./order.ts";
import type { OwnersGit } from "./owners-git.ts";

/** Takes a name as git printed it, from the top of the working tree. */
type Filter = (name: string) => boolean;

const REFUSED = "Nothing was committed: a hook refused it, or git did. The reason is above.";

export async function commit(git: OwnersGit, step: StepOf<"commit">, scratch: string): Promise<void> {
  const copy = { GIT_INDEX_FILE: join(scratch, "index") };
  await copyIndex(resolve(git.top, git.ask("rev-parse", "--git-path", "index") ?? ""), copy.GIT_INDEX_FILE);
  const within = relative(git.top, git.folder);
  const isChosen = filterOf(step.files, within);
  const before = tipOf(git);

  if (step.isMerge) stageMerge(git, copy, isChosen, within);
  else {
    stage(git, copy, isChosen);
    resetTo(git, copy, before, (name) => !isChosen(name));
    if (stagedIn(git, copy, before).length === 0)
      throw new Failure(
        "owner",
        "These files no longer differ from the last commit, so there is nothing to commit.",
      );
  }

  // An agent may have committed meanwhile, and this index would take that back.
  if (tipOf(git) !== before)
    throw new Failure("owner", "Another commit was made meanwhile. Look at the changes, and commit again.");
  const message = join(scratch, "message");
  writeAtomically(message, `${step.message}\n`);
  // Stop also ends git, perhaps in a hook that runs after the commit. This process stays to bring the index up to
  // date, since the next commit would otherwise take this one back.
  for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => undefined);
  // Under the owner's `commit.cleanup`, a line such as "#12 is fixed" could be dropped as a comment.
  const args = ["commit", "--cleanup=whitespace", "--file", message];
  try {
    await git.run(args, () => new Failure("agent", REFUSED), copy);
  } catch (error) {
    const isCommitted = tipOf(git) !== before && stagedIn(git, copy, "HEAD").length === 0;
    if (!isCommitted) throw error;
    console.log("It was stopped after the commit was made.");
  }

  // A hook may have added files of its own.
  const committed = new Set(splitNames(git.read(["diff-tree", "-r", "-z", "--name-only", before, "HEAD"])));
  await untilUnlocked(() =>
    resetTo(git, {}, "HEAD", (name) => step.isMerge || isChosen(name) || committed.has(name)),
  );
  git.ask("update-index", "-q", "--refresh");
}

function filterOf(files: ChangedFile[], within: string): Filter {
  const fromTop = (path: string): string => join(within, path).replace(/\/$/, "");
  const names = new Set(files.flatMap(({ path, oldPath }) => [path, oldPath ?? path]).map(fromTop));
  const folders = files.filter(({ opaque }) => opaque === "folder").map(({ path }) => `${fromTop(path)}/`);
  return (name) => names.has(readable(name)) || folders.some((folder) => readable(name).startsWith(folder));
}

function stage(git: OwnersGit, env: GitEnvironment, isWanted: Filter): void {
  // Tracked names come first, so that a file which has become a folder is gone before that folder's files are added.
  const listings = [
    ["ls-files", "-z", "--modified"],
    ["diff-files", "-z", "--name-only", "--diff-filter=U"],
    ["ls-files", "-z", "--others", "--exclude-standard"],
  ].flatMap((args) => splitNames(git.read(args, { env })));
  // Another repository is listed with a slash.
  const names = new Set(listings.map((name) => name.replace(/\/$/, "")));
  const input = [...names]
    .filter(isWanted)
    .map((name) => `${name}\0`)
    .join("");
  git.read(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { env, input });
}

/** A merge commit that left out one of the merge's files would silently undo the other side's change to it. */
function stageMerge(git: OwnersGit, env: GitEnvironment, isChosen: Filter, within: string): void {
  const isInFolder: Filter = (name) => within === "" || readable(name).startsWith(`${within}/`);
  const merged = new Set(stagedIn(git, env, "HEAD").map(({ name }) => name));
  stage(git, env, (name) => isChosen(name) || (merged.has(name) && isInFolder(name)));
  const left = stagedIn(git, env, "HEAD").filter(({ name }) => isInFolder(name) && !isChosen(name));
  if (left.length === 0) return;
  const names = oneLine(left.map(({ name }) => readable(name)).join(", "), 300);
  throw new Failure("owner", `A merge is committed whole. Choose these too: ${names}`);
}

/** The names in which an index differs from a commit, each with the commit's mode and object. */
function stagedIn(git: OwnersGit, env: GitEnvironment, commit: string): { name: string; entry: string }[] {
  const raw = git.read(["diff-index", "--cached", "-z", "--ignore-submodules=none", commit, "--"], { env });
  return [...raw.matchAll(/:(\d+) \d+ (\w+) \w+ \w+\0([^\0]+)\0/g)].map(([, mode, object, name = ""]) => ({
    name,
    entry: `${mode} ${object}\t${name}\0`,
  }));
}

/** Like `git reset` with paths, but exact for any name, and quick for any number. */
function resetTo(git: OwnersGit, env: GitEnvironment, commit: string, isWanted: Filter): void {
  const entries = stagedIn(git, env, commit).filter(({ name }) => isWanted(name));
  const input = entries.map(({ entry }) => entry).join("");
  git.read(["update-index", "--replace", "-z", "--index-info"], { env, input });
}

/** Before the first commit, the empty tree. */
function tipOf(git: OwnersGit): string {
  const head = git.ask("rev-parse", "--quiet", "--verify", "HEAD");
  return head ?? git.read(["hash-object", "-t", "tree", "/dev/null"]).trim();
}

/** An editor's or the agent's git may hold the index for a moment. The commit is made by now, so this cannot fail it. */
async function untilUnlocked(change: () => void, triesLeft = 20): Promise<void> {
  try {
    change();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (triesLeft > 0) return Bun.sleep(100).then(() => untilUnlocked(change, triesLeft - 1));
    console.log(`It is committed, but the index is out of date. Run \`git reset\`. (${error.message})`);
  }
}
