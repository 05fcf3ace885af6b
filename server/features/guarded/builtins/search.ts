// Listing and searching. Both show only what the call was allowed to read.
import { basename, relative } from "node:path";
import * as z from "zod";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { hasCode, messageOf, Refusal } from "../../../../shared/http/errors.ts";
import { startOf } from "../../../../shared/text/clip.ts";
import { decodeText, isBinary } from "../../../platform/files/text.ts";
import { builtin, looking, type Scene } from "../action.ts";
import { maySee } from "../paths/classes.ts";
import { kindAt, type Place, type Project } from "../paths/project.ts";
import { readRegular } from "../paths/regular-file.ts";
import { type Entry, nameIn, walk } from "../paths/walk.ts";
import { pathField } from "./files.ts";

const MOST_LISTED = 5000;
const MOST_MATCHES = 500;
const LONGEST_LINE = 300;
const BREATH_MS = 10;

const scope = {
  path: pathField.default(".").describe("Where to look, from the project's root"),
  glob: z.string().max(200).optional().describe("Only such files, as in *.ts or src/**/*.test.ts"),
  includeHidden: z.boolean().default(false).describe("Also dotfiles and ignored files. This asks the owner"),
};

export const HIDDEN: Touch[] = ["readDotfiles", "readIgnored"];

function touchesOf(place: Place, includeHidden: boolean): Touch[] {
  return [...place.reads, ...(includeHidden ? HIDDEN : [])];
}

async function entriesUnder(
  project: Project,
  place: Place,
  touches: Touch[],
  depth: number,
): Promise<Entry[]> {
  if (kindAt(place.real) !== "folder") {
    throw new Refusal("not_found", `${place.shown} is not a folder. List its parent to see what is there.`);
  }
  const enter = (folder: Entry): boolean =>
    folder.depth < depth && basename(folder.path) !== ".git" && maySee(touches, folder.found);
  return (await walk(project, place.real, enter)).filter(({ found }) => found !== "forbidden");
}

function globFilter(place: Place, glob: string | undefined): (entry: Entry) => boolean {
  if (!glob) return () => true;
  const pattern = new Bun.Glob(glob.includes("/") ? glob.replace(/^\.\//, "") : `**/${glob}`);
  return ({ path }) => pattern.match(relative(place.real, path));
}

export const listFiles = builtin(
  z.strictObject({ ...scope, depth: z.int().min(1).optional().describe("Default: 2, or any with a glob") }),
  async ({ path, glob, includeHidden, depth = glob ? Infinity : 2 }, { project }) => {
    const place = await project.locate(path);
    const touches = touchesOf(place, includeHidden);
    const what = `List ${place.shown}${includeHidden ? ", with dotfiles and ignored files" : ""}`;
    return looking(what, touches, async () => {
      const entries = (await entriesUnder(project, place, touches, depth)).filter(globFilter(place, glob));
      const lines = entries.slice(0, MOST_LISTED).map(({ path: found, kind, found: kindOfPlace }) => {
        const name = nameIn(project, found) + (kind === "folder" ? "/" : "");
        return maySee(touches, kindOfPlace) ? name : `${name}  [reading it asks the owner]`;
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

export const searchFiles = builtin(searchInput, async (input, scene) => {
  const place = await scene.project.locate(input.path);
  const touches = touchesOf(place, input.includeHidden);
  const matches = await matcherOf(input);
  const where = place.shown + (input.includeHidden ? ", with dotfiles and ignored files," : "");
  return looking(`Search ${where} for ${JSON.stringify(input.pattern)}`, touches, async () => {
    const isOneFile = kindAt(place.real) === "file";
    const entries = isOneFile ? [] : await entriesUnder(scene.project, place, touches, Infinity);
    const readable = entries.filter(({ kind, found }) => kind === "file" && maySee(touches, found));
    const files = isOneFile
      ? [place.real]
      : readable.filter(globFilter(place, input.glob)).map(({ path }) => path);
    const { lines, unread, binary } = await matchingLines(files, matches, scene);
    const skipped = entries.filter(({ found }) => found !== "git" && !maySee(touches, found)).length;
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
  { project, signal }: Scene,
): Promise<{ lines: string[]; unread: number; binary: number }> {
  const found: string[] = [];
  const skipped = { unread: 0, binary: 0 };
  let breathAt = 0;
  for (const file of files) {
    const lines = linesOf(file);
    if (typeof lines === "string") {
      skipped[lines]++;
      continue;
    }
    for (const [index, line] of lines.entries()) {
      if (performance.now() > breathAt) {
        await new Promise((resolve) => setImmediate(resolve));
        signal.throwIfAborted();
        breathAt = performance.now() + BREATH_MS;
      }
      if (!matches(line)) continue;
      if (found.length === MOST_MATCHES)
        return { lines: [...found, "[There are more. Narrow the pattern or the path.]"], ...skipped };
      found.push(`${nameIn(project, file)}:${index + 1}:${startOf(line, LONGEST_LINE)}`);
    }
  }
  return { lines: found, ...skipped };
}

/** A file is `unread` if it is huge, gone or closed to the relay. */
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
