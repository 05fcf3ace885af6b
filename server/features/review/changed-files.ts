// Asks git which files differ in a comparison, and by how many lines.
import { constants } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ChangedFile } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import type { Git } from "../../platform/git/git.ts";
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
  const listing = await git.run(diffCommand(comparison, ["--raw", "--no-abbrev", "--numstat", "-z"], paths));
  if (listing.truncated)
    throw new Refusal("too_large", "Too many files have changed to list. Commit or ignore some.");
  const all = parseEntries(listing.bytes.toString());
  const entries = all.slice(0, limit);
  const large = await largeObjects(git, entries);
  for (const { file, before, after } of entries) {
    const path = join(folder, file.path);
    const isStored = comparison.to !== undefined || file.status === "deleted";
    const stats = isStored ? undefined : statsAt(path);
    // Git also calls a file binary when it is only too large to compare.
    const isHuge =
      large.has(before.object) || large.has(after.object) || (stats?.size ?? 0) > fileLimits.comparedBytes;
    if (file.opaque && isHuge) file.opaque = "huge";

    const isSmall = stats?.isFile() && stats.size <= fileLimits.shownBytes;
    const content = isSmall ? await objectIdOf(path) : `${after.object}${stampOf(stats)}`;
    file.digest = Bun.hash(
      [path, file.oldPath, before.mode, before.object, after.mode, content].join("\0"),
    ).toString(36);
    if (!comparison.to) file.version = Bun.hash(`${comparison.from}/${stampOf(stats)}`).toString(36);
  }
  return { entries, total: all.length };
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

/** Reads `git diff --raw --numstat -z`: a record for each file, then the counts for each. */
function parseEntries(listing: string): Entry[] {
  const fields = listing.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const entries = new Map<string, Entry>();

  for (let field = next(); field !== ""; field = next()) {
    if (field.startsWith(":")) {
      const [oldMode = "", mode = "", oldObject = "", object = "", letter = ""] = field.slice(1).split(" ");
      const status = STATUSES[letter.charAt(0)] ?? "modified";
      const oldPath = status === "renamed" ? next() : undefined;
      const path = next();
      const file = { path, status, oldPath, added: 0, removed: 0 };
      entries.set(path, { file, before: { mode: oldMode, object: oldObject }, after: { mode, object } });
    } else {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      // For a rename the name is empty here, and the old and new names follow as two fields.
      const [, path = ""] = name ? [name, name] : [next(), next()];
      const counts =
        added === "-" ? { opaque: "binary" } : { added: Number(added), removed: Number(removed) };
      Object.assign(entries.get(path)?.file ?? {}, counts);
    }
  }
  return [...entries.values()];
}
