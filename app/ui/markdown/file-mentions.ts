// What a reply says about files on the relay's machine.
import { namedMedia, pathOfLink } from "../../../shared/features/named-media.ts";

const FENCED_CODE = /^ *```[^`]*?\n.*?^ *```/gms;
const EMBED = /!\[[^\]\n]{0,500}\]\((?:<(\/[^>\n]+)>|(\/\S+))(?: +"[^"\n]*")?\)/g;
const PATH_AND_LINE = /^(.*?)(?:(?::|#L)(\d+)(?:[:-]L?\d+)?)?$/s;

/** In a name with no folder, only a known extension tells `main.ts` from `console.log`. */
const KNOWN_EXTENSION =
  /\.(c|cpp|cs|css|csv|go|h|html|java|jpe?g|[cm]?[jt]sx?|jsonc?|kt|md|pdf|php|png|py|rb|rs|sh|sql|svelte|svg|swift|toml|txt|vue|xml|ya?ml)$/i;

/** Splits prose so that every second part is a path with a folder and an extension. */
export const PATH_IN_PROSE =
  /(?<=^|[\s(])(\/?(?:[\p{L}\p{N}_.@-]+\/)+[\p{L}\p{N}_.@-]*\.[a-z]\w{0,7}(?::\d+)?)(?![\w/])/u;

interface FileLocation {
  path: string;
  line?: number;
}

/** Media that a reply names in its prose without embedding it. */
export function unembeddedMedia(text: string): string[] {
  const prose = text.replace(FENCED_CODE, "");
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
  return isElsewhere ? undefined : { path, line: line ? Number(line) : undefined };
}

/** Whether a span of code is more likely a file than a command or an expression. */
export function looksLikeFile(code: string): boolean {
  const [, path = ""] = PATH_AND_LINE.exec(code) ?? [];
  if (/[*=<>|$"'{};\n]/.test(path) || /^[^/]*\s/.test(path)) return false;
  return path.includes("/")
    ? /\.[a-z]\w{0,7}$/i.test(path)
    : KNOWN_EXTENSION.test(path) && !/^\.\w+$/.test(path);
}

export function fileScreenUrl(
  conversationId: string,
  { path, line }: { path: string; line?: number },
): string {
  return `/c/${conversationId}/file?path=${encodeURIComponent(path)}${line ? `&line=${line}` : ""}`;
}
