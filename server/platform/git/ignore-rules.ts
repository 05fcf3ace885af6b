// Asks git which paths its ignore rules match. All paths here are absolute.
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { paced } from "../pace.ts";
import { createGit, type Git, type GitEnvironment, scratchFolder, splitNames } from "./git.ts";
import { workingTreeOf } from "./project.ts";

/** Those of `paths` that a rule matches, whether or not they are tracked. They lie in `folder`, in a working tree. */
export async function checkIgnore(
  git: Git,
  folder: string,
  paths: string[],
  env: GitEnvironment = {},
): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const names = await Array.fromAsync(paced(paths), (path) => `./${relative(folder, path)}`);
  // Without --no-index, git never calls a tracked file ignored.
  const output = await git.text(["check-ignore", "--no-index", "-z", "--stdin"], {
    cwd: folder,
    // This command refuses literal pathspecs, so a leading "./" keeps each name from being read as magic.
    env: { ...env, GIT_LITERAL_PATHSPECS: "0" },
    input: names.join("\0"),
    mayBeEmpty: true,
  });
  return new Set(splitNames(output).map((name) => join(folder, name)));
}

/**
 * Like `checkIgnore`, but only the rules from `top` down count, and `top` need not be in a repository.
 * `project` is the folder that an agent can write to.
 */
export async function ignoredUnder(project: string, top: string, paths: string[]): Promise<Set<string>> {
  if (workingTreeOf(top) === top) return checkIgnore(createGit(project), top, paths);
  if (!paths.some((path) => hasIgnoreFile(top, dirname(path)))) return new Set();
  const git = createGit(project);
  await using scratch = await scratchFolder();
  await git.run(["init", "--quiet", "--template="], { cwd: scratch.path });
  return await checkIgnore(git, top, paths, { GIT_DIR: join(scratch.path, ".git"), GIT_WORK_TREE: top });
}

function hasIgnoreFile(top: string, folder: string): boolean {
  return (
    existsSync(join(folder, ".gitignore")) ||
    (folder.length > top.length && hasIgnoreFile(top, dirname(folder)))
  );
}
