// Finds the repository that a folder is in, and prepares git for commands that read the content of its files.
import { existsSync } from "node:fs";
import { copyFile, mkdir, stat, utimes } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileLimits } from "../../../shared/features/files.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { checkFolder } from "../files/folders.ts";
import {
  createGit,
  disabledPrograms,
  type Git,
  type GitEnvironment,
  type GitSetting,
  gitEnvironment,
  scratchFolder,
} from "./git.ts";

const FEW_PROCESSORS = 4;

/** All paths are absolute. */
export interface Repository {
  /** Runs in the folder that was asked about, which may lie below `top`. */
  git: Git;
  /** The top of the working tree. */
  top: string;
  /** Where its history is stored. A linked worktree has two such folders: the shared one, then its own. */
  gitFolders: string[];
  index: string;
  objects: string;
}

/** There is a `.git` at or above the folder, but git does not accept the folder as part of a working tree. */
class NoWorkingTree extends Refusal {}

const NO_WORKING_TREE = /not a git repository|must be run in a work tree|cannot use bare repository/;

/** The settings that a sandboxed git keeps from the owner's config files, which it cannot see. */
const OWNER_KEYS = /^(user\.(name|email)|core\.(autocrlf|eol|excludesfile)|safe\.directory)$/;

/** These make the scratch index self-contained, and diffs the same whatever the owner has configured. */
const SCRATCH_SETTINGS: GitSetting[] = [
  ["core.splitIndex", "false"],
  ["core.safecrlf", "false"],
  ["core.bigFileThreshold", String(fileLimits.comparedBytes)],
  ["diff.autoRefreshIndex", "true"],
  ["diff.suppressBlankEmpty", "false"],
];

/** Undefined if there is no `.git` at or above the folder. Refuses if there is one that git cannot use. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  if (!hasGitAbove(folder)) return undefined;
  const git = createGit(folder);
  // The paths that git prints as absolute come last, since a newline in one would shift the lines after it.
  const questions = ["--is-inside-work-tree", "--git-path", "index", "--git-path", "objects"];
  const answer = await git
    .text(["rev-parse", ...questions, "--git-common-dir", "--git-dir", "--show-toplevel"])
    .catch((error: unknown) => {
      const isNoTree = error instanceof Refusal && NO_WORKING_TREE.test(error.message);
      throw isNoTree ? new NoWorkingTree(error.code, error.message) : error;
    });
  const [inside, index = "", objects = "", common = "", own = "", ...top] = answer.slice(0, -1).split("\n");
  if (inside !== "true") {
    const remedy = "Check core.worktree in its config.";
    throw new NoWorkingTree("conflict", `${folder} is outside its repository's working tree. ${remedy}`);
  }
  return {
    git,
    top: top.join("\n"),
    gitFolders: [...new Set([resolve(folder, common), resolve(folder, own)])],
    index: resolve(folder, index),
    objects: resolve(folder, objects),
  };
}

function hasGitAbove(folder: string): boolean {
  const path = join(folder, ".git");
  // An agent's sandbox makes a hollow one where it may write, `/tmp` too, and may leave it there.
  const isHollow =
    existsSync(`${path}/.`) && !["HEAD", "objects"].some((name) => existsSync(join(path, name)));
  const isThere = existsSync(path) && !isHollow;
  return isThere || (dirname(folder) !== folder && hasGitAbove(dirname(folder)));
}

/**
 * The variables for a git that someone else starts, such as a guarded tool. It runs none of the repository's
 * programs and reads none of the owner's config files, so it behaves the same in a sandbox and outside one.
 */
export async function isolatedEnvironment({ git }: Repository): Promise<GitEnvironment> {
  const config = await git.config();
  const settings = [...config.filter(([key]) => OWNER_KEYS.test(key)), ...disabledPrograms(config)];
  return { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", ...gitEnvironment(settings) };
}

/**
 * A git that works on a copy of the index and writes new objects to a temporary folder, so the repository is
 * never written to or locked. Undefined if the folder is in no working tree.
 */
export async function openScratchRepository(folder: string): Promise<(Git & AsyncDisposable) | undefined> {
  checkFolder(folder);
  const repository = await findRepository(folder).catch((error: unknown) => {
    if (error instanceof NoWorkingTree) return undefined;
    throw error;
  });
  if (!repository) return undefined;
  const settings = [...SCRATCH_SETTINGS, ...disabledPrograms(await repository.git.config())];
  // With so few processors, git's twenty threads gain little and keep the relay waiting for one.
  if (availableParallelism() <= FEW_PROCESSORS) settings.push(["core.preloadIndex", "false"]);

  await using onFailure = new AsyncDisposableStack();
  const scratch = onFailure.use(await scratchFolder());
  const env = {
    GIT_INDEX_FILE: join(scratch.path, "index"),
    GIT_OBJECT_DIRECTORY: join(scratch.path, "objects"),
    // Quoted, since a colon would otherwise begin a second path.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${repository.objects.replace(/["\\]/g, "\\$&")}"`,
  };
  await mkdir(env.GIT_OBJECT_DIRECTORY);
  await copyIndex(repository.index, env.GIT_INDEX_FILE);
  const git = createGit(folder, { settings, env });
  onFailure.move();
  return { ...git, [Symbol.asyncDispose]: () => scratch.remove() };
}

/** Keeps the index's time. Git uses it to decide which files it must read again, and a later one hides edits. */
export async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const { atime, mtime } = await stat(from);
    await copyFile(from, to);
    await utimes(to, atime, mtime);
  } catch (error) {
    const isNewRepository = hasCode(error, "ENOENT");
    if (!isNewRepository) throw error;
  }
}
