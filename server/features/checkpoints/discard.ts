// Discards one file's uncommitted changes, or one hunk of them. It is stored as an undo is, and can be undone.
import { constants } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { HunkRange } from "../../../shared/features/changes.ts";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { isInside } from "../../platform/files/confine.ts";
import { raw } from "../../platform/files/raw-paths.ts";
import { stampOf, statsAt } from "../../platform/files/stats.ts";
import { createGit, disabledPrograms, type Git } from "../../platform/git/git.ts";
import { workingTreeOf } from "../../platform/git/project.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";
import type { Prepared } from "./apply.ts";
import { entriesOf, modeOf } from "./committed.ts";
import type { Context } from "./context.ts";
import type { DiscardRequest } from "./routes.ts";
import { type Change, fileAt, hasPlainParents, isContent, readVersion } from "./versions.ts";

export async function prepareDiscard(
  context: Context,
  { cwd }: Conversation,
  request: DiscardRequest,
): Promise<Prepared> {
  const { path, oldPath, hunk, version } = request;
  await using git = await openScratchRepository(cwd);
  if (!git)
    throw new Refusal("conflict", "This folder is not a git repository, so it has no changes to discard.");
  const head = await git.commitOf("HEAD");
  const names = oldPath ? [path, oldPath] : [path];
  for (const name of names) checkPath(context, cwd, name);
  if (version !== undefined && version !== `${head}/${stampOf(statsAt(join(cwd, path)))}`)
    throw new Refusal(
      "conflict",
      `${path} has changed since it was shown, so nothing was discarded. Look at it again.`,
    );
  const entries = await entriesOf(git, head, names.map(raw));

  /** Makes `name` what the commit holds at `source`, or makes just the hunk so. */
  async function changeOf(git: Git, name: string, source: string): Promise<Change> {
    const whole = raw(join(cwd, name));
    const before = await readVersion(context.blobs, whole, fileAt(whole), true);
    const entry = entries.get(raw(source));
    if (typeof before === "string" || (entry?.size ?? 0) > checkpointLimits.fileBytes)
      throw new Refusal(
        "too_large",
        `Beckon could not keep a copy of ${name}, which is too large or unreadable. Discard it at the desk.`,
      );
    if (!entry) return { path: whole, before, after: null };
    const committed = await asCheckedOut(git, source, entry.object, entry.mode === constants.S_IFLNK);
    const now = hunk && isContent(before) && (await context.blobs.get(before.blob));
    const blob = await context.blobs.put(hunk && now ? revertHunk(now, committed, hunk) : committed, true);
    return {
      path: whole,
      before,
      after: { blob, mode: now && isContent(before) ? before.mode : modeOf(entry, before) },
    };
  }

  const all = hunk
    ? [await changeOf(git, path, oldPath ?? path)]
    : await Promise.all(names.map((name) => changeOf(git, name, name)));
  const changes = all.filter(({ before, after }) => !Bun.deepEquals(before, after));
  if (changes.length === 0)
    throw new Refusal("conflict", `${path} does not differ from the last commit. Go back to the list.`);
  const staging = await unstage(git, cwd, names);
  const summary = `Discarded ${hunk ? `a change near line ${Math.max(hunk.newStart, 1)} of` : "the changes to"} ${oneLine(path, 200)}.${staging}`;
  return { kind: "discard", changes, summary };
}

/** Otherwise the next commit would bring back what was discarded. What is staged and is not in the files stays staged. Gives a sentence about it. */
async function unstage(scratch: Git, cwd: string, names: string[]): Promise<string> {
  const differs = (...args: string[]): Promise<string | undefined> =>
    scratch.line(
      "diff",
      "--no-ext-diff",
      "--no-textconv",
      "--ignore-submodules",
      "--name-only",
      ...args,
      "--",
      ...names,
    );
  if (!(await differs("--cached"))) return "";
  if (await differs("--cached", "--diff-filter=U"))
    return " Git counts it as in conflict until it is staged.";
  if (await differs()) return " Another version of it is staged, and would go into the next commit.";
  const git = createGit(cwd, { settings: disabledPrograms(await scratch.config()) });
  await git.run(["reset", "--quiet", "--no-refresh", "--", ...names]);
  return " It is no longer staged.";
}

function checkPath({ home }: Context, cwd: string, name: string): void {
  const path = join(cwd, name);
  const isPlain =
    relative(cwd, path) === name && !name.split("/").some((part) => /^(\.\.|\.git)$/i.test(part));
  if (name.includes("\0") || !isPlain || !hasPlainParents(raw(path)) || isInside(home.root, path))
    throw new Refusal("invalid_input", "path: expected a path from the list of changes");
  if (statsAt(path)?.isDirectory() || workingTreeOf(dirname(path)) !== workingTreeOf(cwd))
    throw new Refusal(
      "conflict",
      `${name} is a folder, or belongs to a repository of its own. Discard it at the desk.`,
    );
}

/** With the line ends and encoding that a checkout would give it. */
async function asCheckedOut(git: Git, path: string, object: string, isLink: boolean): Promise<Buffer> {
  const [, , filter] = (await git.text(["check-attr", "-z", "filter", "--", path])).split("\0");
  if (filter !== "unspecified" && filter !== "unset") {
    const remedy = "Undo the turn that changed it, or discard it at the desk.";
    throw new Refusal(
      "conflict",
      `${path} goes through the git filter ${filter}, which Beckon does not run. ${remedy}`,
    );
  }
  const prefix = (await git.text(["rev-parse", "--show-prefix"])).slice(0, -1);
  const how = isLink ? ["blob"] : ["--filters", `--path=${prefix}${path}`];
  return (await git.run(["cat-file", ...how, object], { maxBytes: 4 * checkpointLimits.fileBytes })).bytes;
}

function revertHunk(
  now: Buffer,
  committed: Buffer,
  { oldStart, oldLines, newStart, newLines }: HunkRange,
): Buffer {
  const linesOf = (content: Buffer): string[] => content.toString("latin1").split(/(?<=\n)/);
  // A range of no lines is numbered by the line before it.
  const [oldAt, newAt] = [oldStart - Math.sign(oldLines), newStart - Math.sign(newLines)];
  const lines = linesOf(now);
  const parts = [
    lines.slice(0, newAt),
    linesOf(committed).slice(oldAt, oldAt + oldLines),
    lines.slice(newAt + newLines),
  ];
  return Buffer.from(parts.flat().join(""), "latin1");
}
