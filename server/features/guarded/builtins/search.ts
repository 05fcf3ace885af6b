// Listing and searching. Both show only what the call was allowed to read.
import { basename, relative } from "node:path";
import * as z from "zod";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { hasCode, messageOf, Refusal } from "../../../../shared/http/errors.ts";
import { startOf } from "../../../../shared/text/clip.ts";
import { decodeText, isBinary } from "../../../platform/files/text.ts";
import { filterPaced, pace } from "../../../platform/pace.ts";
import { builtin, readOnlyAction } from "../action.ts";
import type { CallContext } from "../call-context.ts";
import { maySee } from "../paths/classes.ts";
import { kindAt, type Project, type ResolvedPath } from "../paths/project.ts";
import { readRegular } from "../paths/regular-file.ts";
import { nameIn, type WalkEntry, walk } from "../paths/walk.ts";
import { pathField } from "./files.ts";

const MOST_LISTED = 5000;
const MOST_MATCHES = 500;
const LONGEST_LINE = 300;

const scope = {
  path: pathField.default(".").describe("Where to look, from the project's root"),
  glob: z.string().max(200).optional().describe("Only such files, as in *.ts or src/**/*.test.ts"),
  includeHidden: z.boolean().default(false).describe("Also dotfiles and ignored files. This asks the owner"),
};

const HIDDEN: Touch[] = ["readDotfiles", "readIgnored"];

function touchesOf(target: ResolvedPath, includeHidden: boolean): Touch[] {
  return [...target.reads, ...(includeHidden ? HIDDEN : [])];
}

async function entriesUnder(
  project: Project,
  target: ResolvedPath,
  touches: Touch[],
  depth: number,
): Promise<WalkEntry[]> {
  if (kindAt(target.real) !== "folder") {
    throw new Refusal("not_found", `${target.shown} is not a folder. List its parent to see what is there.`);
  }
  const enter = (folder: WalkEntry): boolean =>
    folder.depth < depth && basename(folder.path) !== ".git" && maySee(touches, folder.pathClass);
  return filterPaced(await walk(project, target.real, enter), ({ pathClass }) => pathClass !== "forbidden");
}

function globFilter(target: ResolvedPath, glob: string | undefined): (entry: WalkEntry) => boolean {
  if (!glob) return () => true;
  const pattern = new Bun.Glob(glob.includes("/") ? glob.replace(/^\.\//, "") : `**/${glob}`);
  return ({ path }) => pattern.match(relative(target.real, path));
}

export const listFiles = builtin(
  z.strictObject({ ...scope, depth: z.int().min(1).optional().describe("Default: 2, or any with a glob") }),
  async ({ path, glob, includeHidden, depth = glob ? Infinity : 2 }, { project }) => {
    const target = await project.locate(path);
    const touches = touchesOf(target, includeHidden);
    const what = `List ${target.shown}${includeHidden ? ", with dotfiles and ignored files" : ""}`;
    return readOnlyAction(what, touches, async () => {
      const entries = await filterPaced(
        await entriesUnder(project, target, touches, depth),
        globFilter(target, glob),
      );
      const lines = entries.slice(0, MOST_LISTED).map(({ path: found, kind, pathClass }) => {
        const name = nameIn(project, found) + (kind === "folder" ? "/" : "");
        return maySee(touches, pathClass) ? name : `${name}  [reading it asks the owner]`;
      });
      if (entries.length > MOST_LISTED)
        lines.push(`[Of ${entries.length}. For the rest, list a deeper path.]`);
      return { text: lines.join("\n") || "Nothing found." };
    });
  },
);

const searchInput = z.strictObject({
  pattern: z.string().min(1).max(1000).describe("A regular expression (RE2), matched against each line"),
  ...scope,
  ignoreCase: z.boolean().default(false),
});
type Search = z.infer<typeof searchInput>;

export const searchFiles = builtin(searchInput, async (input, context) => {
  const target = await context.project.locate(input.path);
  const touches = touchesOf(target, input.includeHidden);
  const matches = await matcherOf(input);
  const where = target.shown + (input.includeHidden ? ", with dotfiles and ignored files," : "");
  return readOnlyAction(`Search ${where} for ${JSON.stringify(input.pattern)}`, touches, async () => {
    const isOneFile = kindAt(target.real) === "file";
    const entries = isOneFile ? [] : await entriesUnder(context.project, target, touches, Infinity);
    const fitsGlob = globFilter(target, input.glob);
    const readable = await filterPaced(
      entries,
      (entry) => entry.kind === "file" && maySee(touches, entry.pathClass) && fitsGlob(entry),
    );
    const files = isOneFile ? [target.real] : readable.map(({ path }) => path);
    const { lines, unread, binary } = await matchingLines(files, matches, context);
    const skipped = entries.filter(
      ({ pathClass }) => pathClass !== "git" && !maySee(touches, pathClass),
    ).length;
    const parts = [
      lines.join("\n") || "No matches.",
      skipped > 0 && `[${skipped} dotfiles or ignored paths were not searched.]`,
      unread > 0 && `[${unread} unreadable or very large files were not searched.]`,
      isOneFile && binary > 0 && "[It is a binary file, or text in UTF-16, and was not searched.]",
    ];
    return { text: parts.filter(Boolean).join("\n") };
  });
});

/** RE2 takes linear time, so no pattern can stall the relay. */
async function matcherOf({ pattern, ignoreCase }: Search): Promise<(line: string) => boolean> {
  if (!ignoreCase && !/[\\^$.|?*+()[\]{}]/.test(pattern)) return (line) => line.includes(pattern);
  const { RE2JS } = await import("re2js");
  try {
    const compiled = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (line) => compiled.test(line);
  } catch (error) {
    throw new Refusal("invalid_input", `pattern: ${messageOf(error)}. Escape what is meant literally.`);
  }
}

async function matchingLines(
  files: string[],
  matches: (line: string) => boolean,
  { project, signal }: CallContext,
): Promise<{ lines: string[]; unread: number; binary: number }> {
  const found: string[] = [];
  const skipped = { unread: 0, binary: 0 };
  for (const file of files) {
    await pace();
    const lines = linesOf(file);
    if (typeof lines === "string") {
      skipped[lines]++;
      continue;
    }
    for (const [index, line] of lines.entries()) {
      await pace();
      signal.throwIfAborted();
      if (!matches(line)) continue;
      if (found.length === MOST_MATCHES)
        return { lines: [...found, "[There are more. Narrow the pattern or the path.]"], ...skipped };
      found.push(`${nameIn(project, file)}:${index + 1}:${startOf(line, LONGEST_LINE)}`);
    }
  }
  return { lines: found, ...skipped };
}

/** A file is `unread` if it is too large, has gone, or may not be read by the relay. */
function linesOf(file: string): string[] | "binary" | "unread" {
  try {
    const content = readRegular(file);
    if (!content) return "unread";
    return isBinary(content) ? "binary" : decodeText(content).split(/\r?\n/);
  } catch (error) {
    if (error instanceof Refusal || hasCode(error, "EACCES", "ENOENT")) return "unread";
    throw error;
  }
}
