// Asks git which files differ in a comparison, and by how many lines.
import { constants } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ChangedFile } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import type { Git, GitEnvironment } from "../../platform/git/git.ts";
import { filterPaced, paced } from "../../platform/pace.ts";
import type { Comparison } from "./comparison.ts";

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
const NAMED_FILES = 50;
const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** One side of a change. `object` means nothing for a file as it is now. */
interface Side {
  mode: string;
  object: string;
}

export interface Entry {
  file: ChangedFile;
  before: Side;
  after: Side;
}

export function diffCommand({ from, to }: Comparison, options: string[], paths: string[]): string[] {
  return [...DIFF, ...options, from, ...(to ? [to] : []), "--", ...paths];
}

/** As opposed to nothing, a link or a submodule. */
export function isRegular({ mode }: Side): boolean {
  return mode.startsWith("100");
}

/** The first `limit` of the files that git compares, and how many there are in all. */
export async function findEntries(
  git: Git,
  folder: string,
  comparison: Comparison,
  paths: string[],
  limit: number = fileLimits.changedFiles,
): Promise<{ entries: Entry[]; total: number }> {
  const all = parseEntries(await list(git, diffCommand(comparison, ["--raw", "--no-abbrev", "-z"], paths)));
  const entries = all.slice(0, limit);
  await countLines(git, folder, comparison, paths, entries);
  const large = await largeObjects(git, entries);
  for await (const { file, before, after } of paced(entries)) {
    const path = join(folder, file.path);
    const isStored = comparison.to !== undefined || file.status === "deleted";
    const stats = isStored ? undefined : statsAt(path);
    // Git also calls a file binary when it is only too large to compare.
    if (file.opaque && (large.has(before.object) || large.has(after.object))) file.opaque = "huge";

    const isSmall = stats?.isFile() && stats.size <= fileLimits.shownBytes;
    const content = isSmall ? await objectIdOf(path) : `${after.object}${stampOf(stats)}`;
    file.digest = Bun.hash(
      [path, file.oldPath, before.mode, before.object, after.mode, content].join("\0"),
    ).toString(36);
    if (!comparison.to) file.version = Bun.hash(`${comparison.from}/${stampOf(stats)}`).toString(36);
  }
  return { entries, total: all.length };
}

async function list(git: Git, command: string[], env?: GitEnvironment): Promise<string> {
  const { bytes, truncated } = await git.run(command, { env });
  if (truncated)
    throw new Refusal("too_large", "Too many files have changed to list. Commit or ignore some.");
  return bytes.toString();
}

/** Git is kept from a huge working file, as it would hash all of it and then count no lines. */
async function countLines(
  git: Git,
  folder: string,
  comparison: Comparison,
  paths: string[],
  entries: Entry[],
): Promise<void> {
  const files = entries.map(({ file }) => file);
  const isHuge = ({ path }: ChangedFile): boolean =>
    !comparison.to && (statsAt(join(folder, path))?.size ?? 0) > fileLimits.comparedBytes;
  const huge = await filterPaced(files, isHuge);
  for (const file of huge) file.opaque = "huge";
  if (huge.length === files.length) return;

  // Naming a few files spares git a second look at all the others. A name that is not UTF-8 cannot be passed.
  const names = files.flatMap(({ path, oldPath }) => (oldPath ? [path, oldPath] : path));
  const areFew = names.length <= NAMED_FILES && !names.some((name) => name.includes("\uFFFD"));
  const pathspecs = [
    ...(areFew ? names : paths).map((path) => `:(literal)${path}`),
    ...huge.map(({ path }) => `:(literal,exclude)${path}`),
  ];
  const command = diffCommand(comparison, ["--numstat", "-z"], pathspecs);
  const counts = parseCounts(await list(git, command, { GIT_LITERAL_PATHSPECS: "0" }));
  for (const file of files) Object.assign(file, counts.get(file.path));
}

/** Undefined if it has just gone, or been replaced by a link. Neither that nor a pipe is followed or waited on. */
export async function readWorkingFile(path: string): Promise<Buffer | undefined> {
  try {
    return await readFile(path, { flag: constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK });
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP", "EISDIR")) return undefined;
    throw error;
  }
}

/** The id that git would give the content, so that a diff has one digest before and after it is committed. */
async function objectIdOf(path: string): Promise<string | undefined> {
  const content = await readWorkingFile(path);
  return content && new Bun.SHA1().update(`blob ${content.length}\0`).update(content).digest("hex");
}

async function largeObjects(git: Git, entries: Entry[]): Promise<Set<string>> {
  const objects = entries.flatMap(({ file, before, after }) =>
    file.opaque ? [before.object, after.object] : [],
  );
  if (objects.length === 0) return new Set();
  const sizes = (
    await git.text(["cat-file", "--batch-check=%(objectsize)"], { input: `${objects.join("\n")}\n` })
  ).split("\n");
  return new Set(objects.filter((_, at) => Number(sizes[at]) > fileLimits.comparedBytes));
}

/** Gives the fields of an output that was asked for with `-z` one by one, and then empty ones. */
function fieldsOf(listing: string): () => string {
  const fields = listing.split("\0").values();
  return () => fields.next().value ?? "";
}

/** Reads `git diff --raw -z`. */
function parseEntries(listing: string): Entry[] {
  const next = fieldsOf(listing);
  const entries = new Map<string, Entry>();
  for (let field = next(); field !== ""; field = next()) {
    const [oldMode = "", mode = "", oldObject = "", object = "", letter = ""] = field.slice(1).split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const oldPath = status === "renamed" ? next() : undefined;
    const path = next();
    const file = { path, status, oldPath, added: 0, removed: 0 };
    entries.set(path, { file, before: { mode: oldMode, object: oldObject }, after: { mode, object } });
  }
  return [...entries.values()];
}

/** Reads `git diff --numstat -z`. */
function parseCounts(listing: string): Map<string, Partial<ChangedFile>> {
  const next = fieldsOf(listing);
  const counts = new Map<string, Partial<ChangedFile>>();
  for (let field = next(); field !== ""; field = next()) {
    const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
    // For a rename the name is empty here, and the old and new names follow as two fields.
    const [, path = ""] = name ? [name, name] : [next(), next()];
    counts.set(
      path,
      added === "-" ? { opaque: "binary" } : { added: Number(added), removed: Number(removed) },
    );
  }
  return counts;
}
