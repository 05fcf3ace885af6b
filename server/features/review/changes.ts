import { lstatSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { ChangedFile, Changes, FileDiff, Hunk, HunkLine } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { isPlaceholder, stampOf, statsAt } from "../../platform/files/stats.ts";
import { decodeText } from "../../platform/files/text.ts";
import { findBranchPoint, type WorktreeBase } from "../../platform/git/branch-base.ts";
import type { GitOutput } from "../../platform/git/git.ts";
import { type Git, splitNames } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";

/** Submodules are not entered, because that would run git there under the submodule's own config. */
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

/** Measures from where the branch left its base, and not from the last commit. */
export interface BranchScope {
  /** A worktree's base. */
  base?: WorktreeBase;
}

interface Comparison {
  /** The commit that is measured from, or the empty tree before there is one. */
  base: string;
  baseName?: string;
  commit?: string;
  files: ChangedFile[];
  /** New files that were left out. */
  unlisted: number;
}

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const LINE_KINDS: Record<string, HunkLine["kind"]> = { "+": "added", "-": "removed", " ": "context" };
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/;

export async function listChanges(folder: string, branch?: BranchScope): Promise<Changes> {
  await using git = await openScratchRepository(folder);
  if (!git) return { repository: false };
  const { commit, baseName, files, unlisted } = await compare(git, folder, [], branch);
  return {
    repository: true,
    branch: await git.line("symbolic-ref", "--quiet", "--short", "HEAD"),
    commit: commit?.slice(0, 7),
    base: baseName,
    files: files.slice(0, fileLimits.changedFiles),
    omitted: unlisted + Math.max(0, files.length - fileLimits.changedFiles),
  };
}

/** A rename shows as one only if `oldPath` is given too. */
export async function readDiff(
  folder: string,
  path: string,
  oldPath?: string,
  branch?: BranchScope,
): Promise<FileDiff> {
  const paths = oldPath ? [path, oldPath] : [path];
  if (paths.some((each) => isAbsolute(each) || each.split("/").includes("..") || each.includes("\0"))) {
    throw new Refusal("invalid_input", "path: expected a path from the list of changes");
  }
  const stamp = stampOf(statsAt(join(folder, path)));
  await using git = await openScratchRepository(folder);
  const comparison = git && (await compare(git, folder, paths, branch));
  const file = comparison?.files.find((each) => each.path === path);
  if (!git || !comparison || !file) {
    const from = comparison?.baseName ?? "the last commit";
    throw new Refusal("not_found", `${path} does not differ from ${from}. Go back to the list.`);
  }
  const version = `${comparison.base}/${stamp}`;
  if (file.opaque) return { file, version, hunks: [], truncated: false };

  const ownPaths = file.oldPath ? [path, file.oldPath] : [path];
  const patch = await git.run([...DIFF, "--unified=3", comparison.base, "--", ...ownPaths], {
    maxBytes: fileLimits.shownBytes,
  });
  return { file, version, ...parseHunks(patch) };
}

async function compare(git: Git, folder: string, paths: string[], branch?: BranchScope): Promise<Comparison> {
  const commit = await git.line("rev-parse", "--quiet", "--verify", "HEAD^{commit}");
  const point = branch && commit ? await findBranchPoint(git, branch.base) : undefined;
  const base = point?.commit ?? commit ?? (await git.line("hash-object", "-t", "tree", "/dev/null")) ?? "";
  const { nested, unlisted } = await includeNewFiles(git, folder, paths);
  const listing = await git.run([...DIFF, "--raw", "--numstat", "-z", base, "--", ...paths]);
  if (listing.truncated) {
    throw new Refusal("too_large", "Too many files have changed to list. Commit or ignore some.");
  }
  const files = parseChangedFiles(listing.bytes.toString()).map((file) => markHuge(folder, file));
  return { base, baseName: point?.base, commit, files: [...files, ...nested], unlisted };
}

/** Marks untracked files in the scratch index, so that git counts their lines and sees which were renamed. */
async function includeNewFiles(
  git: Git,
  folder: string,
  paths: string[],
): Promise<{ nested: ChangedFile[]; unlisted: number }> {
  const { bytes } = await git.run(["ls-files", "--others", "--exclude-standard", "-z", "--", ...paths]);
  // A name need not be UTF-8. Latin-1 turns any bytes into a string and back without loss.
  const untracked = splitNames(bytes.toString("latin1"));
  const first = untracked.slice(0, fileLimits.changedFiles);
  const listed = first.filter(
    (name) => !(name.startsWith(".") && isPlaceholder(statsAt(join(folder, name)))),
  );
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
  return { nested, unlisted: untracked.length - first.length };
}

/** Git also calls a file binary when it is only too large to compare, so tell the two apart by size. */
function markHuge(folder: string, file: ChangedFile): ChangedFile {
  if (file.opaque !== "binary" || file.status === "deleted") return file;
  const size = lstatSync(join(folder, file.path), { throwIfNoEntry: false })?.size ?? 0;
  return size > fileLimits.comparedBytes ? { ...file, opaque: "huge" } : file;
}

/** Reads `git diff --raw --numstat -z`: a record for each file, then the counts for each. */
function parseChangedFiles(listing: string): ChangedFile[] {
  const fields = listing.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const files = new Map<string, ChangedFile>();

  for (let field = next(); field !== ""; field = next()) {
    if (field.startsWith(":")) {
      const status = STATUSES[field.split(" ").at(-1)?.[0] ?? ""] ?? "modified";
      const oldPath = status === "renamed" ? next() : undefined;
      const path = next();
      files.set(path, { path, status, oldPath, added: 0, removed: 0 });
    } else {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      // For a rename the name is empty here, and the old and new names follow as two fields.
      const [, path = ""] = name ? [name, name] : [next(), next()];
      const counts =
        added === "-" ? { opaque: "binary" } : { added: Number(added), removed: Number(removed) };
      Object.assign(files.get(path) ?? {}, counts);
    }
  }
  return [...files.values()];
}

/** Reads one file's patch. `parsePatch` from `diff` would refuse a truncated one, and drop the hunks' headings. */
function parseHunks(patch: GitOutput): { hunks: Hunk[]; truncated: boolean } {
  const rows = decodeText(patch.bytes, { truncated: patch.truncated }).split("\n", fileLimits.shownLines + 1);
  const hunks: Hunk[] = [];
  let lines: HunkLine[] | undefined;
  let oldNumber = 0;
  let newNumber = 0;

  for (const row of rows.slice(0, fileLimits.shownLines)) {
    const header = HUNK_HEADER.exec(row);
    const kind = LINE_KINDS[row.charAt(0)];
    if (header) {
      const [oldStart = 0, oldLines = 0, newStart = 0, newLines = 0] = [1, 2, 3, 4].map((at) =>
        Number(header[at] ?? 1),
      );
      oldNumber = oldStart;
      newNumber = newStart;
      lines = [];
      hunks.push({ range: { oldStart, oldLines, newStart, newLines }, heading: header[5] ?? "", lines });
    } else if (lines && kind) {
      const ending = row.endsWith("\r") ? "crlf" : "lf";
      const number = kind === "removed" ? oldNumber : newNumber;
      lines.push({ kind, number, text: row.slice(1, ending === "crlf" ? -1 : undefined), ending });
      if (kind !== "added") oldNumber += 1;
      if (kind !== "removed") newNumber += 1;
    } else if (row.startsWith("\\")) {
      const last = lines?.at(-1);
      if (last) last.ending = "none";
    } else {
      // A file that became a link has a second patch. End the hunk, so that its "---" is not read as a
      // removed line.
      lines = undefined;
    }
  }
  return { hunks, truncated: patch.truncated || Boolean(rows[fileLimits.shownLines]) };
}
