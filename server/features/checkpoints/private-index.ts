// Asks git which files differ from the last commit, using a copy of the repository's index. Git may refresh that copy,
// so a file that was merely touched is read once, and the repository's own index is never written or locked.
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../../shared/http/errors.ts";
import { raw } from "../../platform/files/raw-paths.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import {
  createGit,
  disabledPrograms,
  type Git,
  type GitSetting,
  rawNamesIn,
} from "../../platform/git/git.ts";
import { workingTreeOf } from "../../platform/git/project.ts";
import { copyIndex, findRepository } from "../../platform/git/repository.ts";
import { paced } from "../../platform/pace.ts";
import { fileAt } from "./versions.ts";

/** All paths are raw, and relative to the top. A folder's ends in a slash. */
export interface Status {
  head?: string;
  /** Every file that may not be, byte for byte, what `head` holds. */
  differing: string[];
  ignored: string[];
  /** Folders that are repositories of their own, and no submodules. */
  repositories: string[];
  submodules: string[];
}

/** What is learned when the index is copied. */
interface IndexFacts {
  /** Git would call these unchanged even where their bytes differ from the commit's. */
  doubtful: string[];
  submodules: string[];
  /** How many files were staged then. */
  staged: number;
  /** Files, with their stamps then, whose change makes the copy misleading. */
  watched: [path: string, stamp: string][];
}

/** These make git notice every change, whatever shortcuts the repository takes. */
const SETTINGS: GitSetting[] = [
  ["core.splitIndex", "false"],
  ["core.untrackedCache", "false"],
  ["core.ignoreStat", "false"],
  ["core.fileMode", "true"],
  ["core.trustctime", "true"],
  ["core.checkStat", "default"],
  ["core.safecrlf", "false"],
];
const STATUS =
  "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all --ignored=matching --ignore-submodules=all";
/** How many fields come before the path, by the letter that begins a line of that output. */
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };
const WITH_CONVERSIONS = ":(exclude,attr:!text !eol !crlf !ident !working-tree-encoding)";
const WITH_FILTERS = ":(exclude,attr:!filter)";
/** The copy falls behind as commits are made. That only adds to the files that differ, so it is renewed past this many. */
const STALE_FILES = 100;
const LISTING_BYTES = 256 * 1024 * 1024;

/** `folder` keeps the copy. Calls with the same one must not overlap. */
export async function readStatus(top: string, folder: string, signal: AbortSignal): Promise<Status> {
  if (workingTreeOf(top) !== top) throw new Refusal("conflict", `${top} is no longer a repository.`);
  const index = join(folder, "index");
  const factsFile = join(folder, "index.json");
  const config = await createGit(top, { signal }).config();
  const settings = [...SETTINGS, ...disabledPrograms(config)];
  const git = createGit(top, { settings, env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: top }, signal });

  async function status(): Promise<{ lines: string[]; staged: number }> {
    await rm(`${index}.lock`, { force: true });
    const lines = await names(git, STATUS.split(" "), { GIT_OPTIONAL_LOCKS: "1" });
    return { lines, staged: lines.filter((line) => /^(u|1 [^.])/.test(line)).length };
  }

  if (existsSync(factsFile)) {
    try {
      const facts: IndexFacts = await Bun.file(factsFile).json();
      const { lines, staged } = await status();
      const isSound = facts.watched.every(([path, stamp]) => stampOf(statsAt(path)) === stamp);
      if (isSound && staged <= facts.staged + STALE_FILES) return parseStatus(lines, facts);
    } catch (error) {
      // A copy that is damaged, or is of a repository that has been replaced, is made anew. Any other fault then recurs.
      if (signal.aborted || !(error instanceof Refusal || error instanceof SyntaxError)) throw error;
    }
  }

  await mkdir(folder, { recursive: true, mode: 0o700 });
  await Promise.all([factsFile, index].map((file) => rm(file, { force: true })));
  const repository = await findRepository(top);
  const stamped = (path: string): [string, string] => [path, stampOf(statsAt(path))];
  const [modules, original] = [stamped(join(top, ".gitmodules")), stamped(repository?.index ?? "")];
  if (repository) await copyIndex(repository.index, index);
  const convertsAll = !["false", undefined].includes(
    config.findLast(([key]) => key === "core.autocrlf")?.[1],
  );
  const [{ skipsFiles, ...found }, { lines, staged }] = await Promise.all([
    examineIndex(git, top, convertsAll),
    status(),
  ]);
  // Git never looks at a file that the copy marks as skipped, as one outside a sparse checkout is.
  const facts: IndexFacts = { ...found, staged, watched: skipsFiles ? [modules, original] : [modules] };
  await writeFile(factsFile, JSON.stringify(facts));
  return parseStatus(lines, facts);
}

/** The raw entries of a command that was given `-z`. */
export async function names(git: Git, args: string[], env?: Record<string, string>): Promise<string[]> {
  return Array.fromAsync(await eachName(git, args, env));
}

async function eachName(
  git: Git,
  args: string[],
  env?: Record<string, string>,
): Promise<AsyncIterable<string>> {
  const { bytes, truncated } = await git.run(args, { env });
  if (truncated) throw new Refusal("too_large", "There are too many files to list. Have git ignore some.");
  return paced(rawNamesIn(bytes));
}

function parseStatus(lines: string[], { doubtful, submodules }: IndexFacts): Status {
  const head = /^# branch\.oid (\w+)$/.exec(lines.find((line) => line.startsWith("# branch.oid")) ?? "")?.[1];
  const status: Status = { head, differing: [...doubtful], ignored: [], repositories: [], submodules };
  for (const line of lines) {
    const fields = FIELDS[line.charAt(0)];
    if (fields === undefined) continue;
    const path = line.split(" ").slice(fields).join(" ");
    if (line.startsWith("!")) status.ignored.push(path);
    else status[path.endsWith("/") ? "repositories" : "differing"].push(path);
  }
  return status;
}

/** Finds the files that git does not look at, or converts as it reads them, without reading any. */
async function examineIndex(
  git: Git,
  top: string,
  convertsAll: boolean,
): Promise<Pick<IndexFacts, "doubtful" | "submodules"> & { skipsFiles: boolean }> {
  const env = { GIT_LITERAL_PATHSPECS: "0" };
  const [entries, filtered, converted] = await Promise.all([
    eachName(git, ["ls-files", "-z", "-v", "--stage"]),
    names(git, ["ls-files", "-z", "--", WITH_FILTERS], env),
    git.run(["ls-files", "-z", "--stage", "--debug", "--", ...(convertsAll ? [] : [WITH_CONVERSIONS])], {
      env,
      maxBytes: LISTING_BYTES,
    }),
  ]);
  const folders = new Map<string, boolean>();
  const present: string[] = [];
  const submodules: string[] = [];
  let skipsFiles = false;
  for await (const entry of entries) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (entry.startsWith("160000", 2)) submodules.push(path);
    // A tag other than H marks a file that git has been told to assume unchanged, or to skip.
    if (entry.startsWith("H")) continue;
    if (fileAt(join(raw(top), path), folders)) present.push(path);
    else skipsFiles = true;
  }
  const doubtful = [...present, ...filtered, ...(await resized(git, converted.bytes.toString("latin1")))];
  return { skipsFiles, doubtful, submodules };
}

/** A file whose line ends or encoding git converts has another size than its blob. */
async function resized(git: Git, listing: string): Promise<string[]> {
  const entry = /^100\d{3} (\w+) \d\t([^\0]*)\0.*\n.*\n.*\n.*\n {2}size: (\d+)/gm;
  let input = "";
  for await (const [, blob] of paced(listing.matchAll(entry))) input += `${blob}\n`;
  if (input === "") return [];
  const printed = await git.text(["cat-file", "--batch-check=%(objectsize)", "--buffer"], { input });
  const sizes = printed.matchAll(/.+/g);
  const paths: string[] = [];
  for await (const [, , path = "", size] of paced(listing.matchAll(entry)))
    if (size !== sizes.next().value?.[0]) paths.push(path);
  return paths;
}
