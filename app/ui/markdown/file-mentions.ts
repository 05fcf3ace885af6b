// What a reply says about files on the relay's machine.
import { fileLimits } from "../../../shared/features/files.ts";
import { namedMedia, pathOfLink } from "../../../shared/features/named-media.ts";
import { clipMiddle } from "../../../shared/text/clip.ts";

const FENCED_CODE = /^ *```[^`\n]*\n.*?^ *```/gms;
/** Only this much of each end of a reply is searched, since a search for paths can read each character many times. */
const SEARCHED_CHARACTERS = 10_000;
const EMBED = /!\[[^\]\n]{0,500}\]\((?:<(\/[^>\n]{1,1000})>|(\/\S{1,1000}))(?: +"[^"\n]*")?\)/g;
const PATH_AND_LINE = /^(.*?)(?:(?::|#L)(\d+)(?:[:-]L?\d+)?)?$/s;

/** A part of a path may be or hold `[id]`, `[...rest]` or `(group)`, as in the routes of web frameworks. */
const SEGMENT = String.raw`(?:[\p{L}\p{M}\p{N}_.@+$-]|\[{1,2}[\w.]{1,50}\]{1,2}|\(\w{1,50}\)(?=/)){1,255}`;
const WORD = new RegExp(String.raw`/?${SEGMENT}(?:/${SEGMENT}){0,50}(?:(?::|#L)\d+(?:[:-]L?\d+)?)?`, "gu");
/** It has a folder or an extension, or is named as `Makefile` and `LICENSE` are. */
const LIKE_A_FILE = /.\/|\.[a-z]|^([A-Z][a-z]+file|[A-Z]{6,})\b/;

interface FileLocation {
  path: string;
  line?: number;
}

/** Media that a reply names in its prose without embedding it. */
export function unembeddedMedia(text: string): string[] {
  const prose = clipMiddle(text.replace(FENCED_CODE, ""), 2 * SEARCHED_CHARACTERS);
  const embedded = [...prose.matchAll(EMBED)].map(([, bracketed, bare = ""]) =>
    pathOfLink(bracketed ?? bare),
  );
  return namedMedia(prose).filter((path) => !embedded.includes(path));
}

/** Reads `src/a.ts:12` and the like. Undefined if it is plainly outside the folder. */
export function locationInFolder(written: string, folder: string): FileLocation | undefined {
  const [, path = "", line] = PATH_AND_LINE.exec(written) ?? [];
  const isElsewhere = path.startsWith("/")
    ? !path.startsWith(`${folder}/`)
    : /^(\.\.\/|~|#|\w+:|$)/.test(path);
  if (path.length > fileLimits.mentionCharacters) return undefined;
  return isElsewhere ? undefined : { path, line: line ? Number(line) : undefined };
}

/** Whether a link's label has its path. For a file of the folder its name will do, and a heading has no path. */
export function namesFile(label: string, destination: string, isInFolder: boolean): boolean {
  const [, path = ""] = PATH_AND_LINE.exec(destination) ?? [];
  const name = path.slice(path.lastIndexOf("/") + 1);
  return path.startsWith("#") || label.includes(isInFolder && name.includes(".") ? name : path);
}

/** Splits prose so that every second part may name a file. */
export function splitAtPaths(text: string): string[] {
  const parts: string[] = [];
  let end = 0;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const path = word.replace(/\.{1,3}$/, "");
    if (!LIKE_A_FILE.test(path)) continue;
    parts.push(text.slice(end, index), path);
    end = index + path.length;
  }
  return [...parts, text.slice(end)];
}

/** A file that is found by its name opens at `line`. */
export function filesScreenUrl(conversationId: string, sought = "", line?: number): string {
  return `/c/${conversationId}/files${sought && `?q=${encodeURIComponent(sought)}${line ? `&line=${line}` : ""}`}`;
}

/** Reads the `line` of either screen's address. */
export function lineInQuery({ line = "" }: Record<string, string>): number | undefined {
  return /^[1-9]\d{0,8}$/.test(line) ? Number(line) : undefined;
}

export function fileScreenUrl(
  conversationId: string,
  { path, line }: { path: string; line?: number },
): string {
  return `/c/${conversationId}/file?path=${encodeURIComponent(path)}${line ? `&line=${line}` : ""}`;
}
