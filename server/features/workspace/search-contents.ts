// Git finds which files hold a text, in a repository or not, and Beckon then reads the lines from the first of them.
import { type ContentMatches, fileLimits } from "../../../shared/features/files.ts";
import { clip, endOf } from "../../../shared/text/clip.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { checkFolder } from "../../platform/files/folders.ts";
import { createGit, splitNames } from "../../platform/git/git.ts";
import { fileAt } from "./find-paths.ts";

const GREP = ["grep", "--no-index", "--exclude-standard", "--no-color", "--no-full-name", "-I", "-l", "-z"];
const LEFT_OUT = ":(exclude,glob)**/node_modules/**";
/** Git ignores the case of letters beyond ASCII only in such a locale. */
const ENV = { LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8", GIT_LITERAL_PATHSPECS: "0" };
/** Git is stopped once it has named this much. */
const NAMES_BYTES = 64 * 1024;
const CHARACTERS_BEFORE = 30;
const CHARACTERS_AFTER = 120;

/** `text` is taken literally, in any case. What git ignores is left out. */
export async function searchContents(
  bounds: Bounds,
  text: string,
  signal: AbortSignal,
): Promise<ContentMatches> {
  checkFolder(bounds.folder);
  const args = [...GREP, "--ignore-case", "--fixed-strings", "-e", text, "--", ".", LEFT_OUT];
  const git = createGit(bounds.folder, { signal });
  const found = await git.run(args, { env: ENV, maxBytes: NAMES_BYTES, mayBeEmpty: true });
  const pattern = new RegExp(RegExp.escape(text), "iu");
  const files: ContentMatches["files"] = [];
  for (const path of splitNames(found.bytes.toString())) {
    if (files.length === fileLimits.foundFiles) return { files, truncated: true };
    const real = fileAt(bounds, `./${path}`);
    if (!real) continue;
    const content = await Bun.file(real).slice(0, fileLimits.comparedBytes).text();
    files.push({ path, ...matchesIn(content, pattern) });
  }
  return { files, truncated: found.truncated };
}

function matchesIn(content: string, pattern: RegExp): Omit<ContentMatches["files"][number], "path"> {
  const matching = content.split(/\r?\n/).flatMap((line, index) => {
    const hit = pattern.exec(line);
    return hit ? { number: index + 1, hit } : [];
  });
  const lines = matching.slice(0, fileLimits.foundLinesInFile).map(({ number, hit }) => ({
    number,
    before: clipStart(hit.input.slice(0, hit.index).trimStart()),
    match: hit[0],
    after: clip(hit.input.slice(hit.index + hit[0].length), CHARACTERS_AFTER),
  }));
  return { lines, omitted: matching.length - lines.length };
}

function clipStart(text: string): string {
  return text.length > CHARACTERS_BEFORE ? `…${endOf(text, CHARACTERS_BEFORE)}` : text;
}
