// One changed file: its hunks, or its bytes if it is a picture.
import { dirname, join } from "node:path";
import type { ChangedFile, FileDiff } from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { sniff } from "../../platform/files/media-type.ts";
import { contentHeaders } from "../../platform/files/send-file.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import { decodeText } from "../../platform/files/text.ts";
import type { Git } from "../../platform/git/git.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";
import { diffCommand, type Entry, findEntries, isRegular, readWorkingFile } from "./changed-files.ts";
import { type Comparison, compare, type Subject } from "./comparison.ts";
import { type LineRange, parseHunks, withContext } from "./hunks.ts";

/** A rename shows as one only if `oldPath` is given too. */
type Names = Pick<ChangedFile, "path" | "oldPath">;

/** `context` names lines of the old file to add, such as "1-20 45-60". */
export async function readDiff(subject: Subject, names: Names, context?: string): Promise<FileDiff> {
  const ranges = parseRanges(context);
  // Taken first, so that a discard is refused if the file changes while its diff is read.
  const stamp = names.path.includes("\0") ? "" : stampOf(statsAt(join(subject.folder, names.path)));
  await using git = await openRepository(subject, names);
  const { comparison, file, entry } = await findChange(git, subject, names);
  const version = `${comparison.from}/${comparison.to ?? stamp}`;
  if (!entry || file.opaque) return { file, version, hunks: [], truncated: false };

  const patch = await git.run(diffCommand(comparison, ["--unified=3"], pathsOf(file)), {
    maxBytes: fileLimits.shownBytes,
  });
  const { hunks, truncated } = parseHunks(patch);
  if (hunks.length === 0 || !isRegular(entry.before) || !isRegular(entry.after))
    return { file, version, hunks, truncated };

  const oldLines = decodeText(await readObject(git, entry.before.object)).match(/[^\n]*\n|[^\n]+/g) ?? [];
  // Past the end of a diff that was cut short, it is not known which lines are unchanged.
  const known = truncated ? oldLines.slice(0, hunks.at(-1)?.range.oldStart) : oldLines;
  const oldLineCount = known.length;
  return { file, version, hunks: withContext(hunks, known, ranges), oldLineCount, truncated };
}

export async function sendPicture(
  subject: Subject,
  names: Names,
  side: "before" | "after",
): Promise<Response> {
  await using git = await openRepository(subject, names);
  const { comparison, file, entry } = await findChange(git, subject, names);
  if (file.opaque === "huge")
    throw new Refusal("too_large", `${file.path} is too large to compare. Open the file.`);
  const bytes =
    entry &&
    isRegular(entry[side]) &&
    (await (side === "after" && !comparison.to
      ? readWorkingFile(join(subject.folder, file.path))
      : readObject(git, entry[side].object)));
  const content = bytes && new Blob([new Uint8Array(bytes)]);
  const type = content && (await sniff(content));
  if (!content || !type || type.media !== "image")
    throw new Refusal("not_found", `${file.path} is not a picture ${side} this change. Ask for its diff.`);
  return new Response(content, { headers: contentHeaders(file.path, type) });
}

async function openRepository(subject: Subject, { path }: Names): Promise<Git & AsyncDisposable> {
  const git = await openScratchRepository(subject.folder);
  if (!git) throw notChanged(path);
  return git;
}

/** It has no `entry` if git was not asked to compare it. */
async function findChange(
  git: Git,
  subject: Subject,
  names: Names,
): Promise<{ comparison: Comparison; file: ChangedFile; entry?: Entry }> {
  const paths = pathsOf(names);
  const under = names.path.includes("/") ? dirname(names.path) : undefined;
  const comparison = await compare(git, subject, { paths, under });
  const { entries } = await findEntries(git, subject.folder, comparison, paths);
  const entry = entries.find(({ file }) => file.path === names.path);
  const file = entry?.file ?? comparison.uncompared.find(({ path }) => path === names.path);
  if (!file) throw notChanged(names.path);
  return { comparison, file, entry };
}

function notChanged(path: string): Refusal {
  return new Refusal("not_found", `${path} is not among these changes. Go back to the list.`);
}

function pathsOf({ path, oldPath }: Names): string[] {
  return oldPath ? [path, oldPath] : [path];
}

async function readObject(git: Git, object: string): Promise<Buffer> {
  return (await git.run(["cat-file", "blob", object], { maxBytes: fileLimits.comparedBytes })).bytes;
}

function parseRanges(context?: string): LineRange[] {
  const ranges = (context?.split(" ") ?? []).map((range): LineRange => {
    const [first = 1, last = 1] = range.split("-").map(Number);
    return [first, last];
  });
  if (ranges.some(([first, last]) => first < 1 || last < first))
    throw new Refusal("invalid_input", "context: a range goes from a line, counted from 1, to a later one");
  if (ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0) > fileLimits.shownLines)
    throw new Refusal(
      "too_large",
      `At most ${fileLimits.shownLines} more lines can be shown. Open the file.`,
    );
  return ranges;
}
