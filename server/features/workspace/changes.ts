import { lstatSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { type ChangedFile, type Changes, type FileDiff, fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { type Git, splitNames } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";
import { parseChangedFiles, parseHunks } from "./git-output.ts";

/** Looking inside a submodule would run git there, under that repository's configuration. */
const DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--ignore-submodules=dirty",
  "--submodule=short",
  "--find-renames",
  "--relative",
];

interface Comparison {
  /** The last commit, or the empty tree before there is one. */
  base: string;
  commit?: string;
  files: ChangedFile[];
  /** New files that were left out. */
  unlisted: number;
}

export async function listChanges(folder: string): Promise<Changes> {
  await using git = await openScratchRepository(folder);
  if (!git) return { repository: false };
  const { commit, files, unlisted } = await compare(git, folder, []);
  return {
    repository: true,
    branch: await git.line("symbolic-ref", "--quiet", "--short", "HEAD"),
    commit: commit?.slice(0, 7),
    files: files.slice(0, fileLimits.changedFiles),
    omitted: unlisted + Math.max(0, files.length - fileLimits.changedFiles),
  };
}

/** A rename shows as one only if `oldPath` is given too. */
export async function readDiff(folder: string, path: string, oldPath?: string): Promise<FileDiff> {
  const paths = oldPath ? [path, oldPath] : [path];
  if (paths.some((each) => isAbsolute(each) || each.split("/").includes("..") || each.includes("\0"))) {
    throw new Refusal("invalid_input", "path: expected a path from the list of changes");
  }
  await using git = await openScratchRepository(folder);
  const comparison = git && (await compare(git, folder, paths));
  const file = comparison?.files.find((each) => each.path === path);
  if (!git || !comparison || !file) {
    throw new Refusal("not_found", `${path} does not differ from the last commit. Go back to the list.`);
  }
  if (file.opaque) return { file, hunks: [], truncated: false };

  const ownPaths = file.oldPath ? [path, file.oldPath] : [path];
  const patch = await git.run([...DIFF, "--unified=3", comparison.base, "--", ...ownPaths], {
    maxBytes: fileLimits.shownBytes,
  });
  return { file, ...parseHunks(patch) };
}

async function compare(git: Git, folder: string, paths: string[]): Promise<Comparison> {
  const commit = await git.line("rev-parse", "--quiet", "--verify", "HEAD^{commit}");
  const base = commit ?? (await git.line("hash-object", "-t", "tree", "/dev/null")) ?? "";
  const { nested, unlisted } = await includeNewFiles(git, paths);
  const listing = await git.run([...DIFF, "--raw", "--numstat", "-z", base, "--", ...paths]);
  if (listing.truncated) {
    throw new Refusal("too_large", "Too many files have changed to list. Commit or ignore some.");
  }
  const files = parseChangedFiles(listing.bytes.toString()).map((file) => markHuge(folder, file));
  return { base, commit, files: [...files, ...nested], unlisted };
}

/** Marks untracked files in the scratch index, so that git counts their lines and sees which were renamed. */
async function includeNewFiles(
  git: Git,
  paths: string[],
): Promise<{ nested: ChangedFile[]; unlisted: number }> {
  const { bytes } = await git.run(["ls-files", "--others", "--exclude-standard", "-z", "--", ...paths]);
  // Latin-1 carries any bytes there and back, and a name need not be UTF-8.
  const untracked = splitNames(bytes.toString("latin1"));
  const listed = untracked.slice(0, fileLimits.changedFiles);
  const { files = [], repositories = [] } = Object.groupBy(listed, (name) =>
    name.endsWith("/") ? "repositories" : "files",
  );
  if (files.length > 0) {
    const add = ["add", "--intent-to-add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git.run(add, { input: Buffer.from(files.join("\0"), "latin1") });
  }
  const nested = repositories.map((name): ChangedFile => {
    const path = Buffer.from(name.slice(0, -1), "latin1").toString();
    return { path, status: "added", added: 0, removed: 0, opaque: "repository" };
  });
  return { nested, unlisted: untracked.length - listed.length };
}

/** Git calls a file binary when it is too large to compare. */
function markHuge(folder: string, file: ChangedFile): ChangedFile {
  if (file.opaque !== "binary" || file.status === "deleted") return file;
  const size = lstatSync(join(folder, file.path), { throwIfNoEntry: false })?.size ?? 0;
  return size > fileLimits.comparedBytes ? { ...file, opaque: "huge" } : file;
}
