// What a reply says about files on the relay's machine.
import { namedMedia, pathOfLink } from "../../../shared/features/named-media.ts";

const FENCED_CODE = /^ *```[^`]*?\n.*?^ *```/gms;
const EMBED = /!\[[^\]\n]{0,500}\]\((?:<(\/[^>\n]+)>|(\/\S+))(?: +"[^"\n]*")?\)/g;
const PLACE = /^(.*?)(?:(?::|#L)(\d+)(?:[:-]L?\d+)?)?$/s;

/** Without a folder before it, only these tell `main.ts` from `console.log`. */
const FAMILIAR =
  /\.(c|cpp|cs|css|csv|go|h|html|java|jpe?g|[cm]?[jt]sx?|jsonc?|kt|md|pdf|php|png|py|rb|rs|sh|sql|svelte|svg|swift|toml|txt|vue|xml|ya?ml)$/i;

/** Splits prose so that every second part is a path with a folder and an extension. */
export const PATH_IN_PROSE =
  /(?<=^|[\s(])(\/?(?:[\p{L}\p{N}_.@-]+\/)+[\p{L}\p{N}_.@-]*\.[a-z]\w{0,7}(?::\d+)?)(?![\w/])/u;

interface FilePlace {
  path: string;
  line?: number;
}

/** Media that a reply names in its prose without embedding it. */
export function mediaInPassing(text: string): string[] {
  const prose = text.replace(FENCED_CODE, "");
  const embedded = [...prose.matchAll(EMBED)].map(([, bracketed, bare = ""]) =>
    pathOfLink(bracketed ?? bare),
  );
  return namedMedia(prose).filter((path) => !embedded.includes(path));
}

/** Reads `src/a.ts:12` and the like. Undefined if it is plainly outside the folder. */
export function placeInFolder(written: string, folder: string): FilePlace | undefined {
  const [, path = "", line] = PLACE.exec(written) ?? [];
  const isElsewhere = path.startsWith("/")
    ? !path.startsWith(`${folder}/`)
    : /^(\.\.\/|~|#|\w+:|$)/.test(path);
  return isElsewhere ? undefined : { path, line: line ? Number(line) : undefined };
}

/** Whether a span of code is more likely a file than a command or an expression. */
export function looksLikeFile(code: string): boolean {
  const [, path = ""] = PLACE.exec(code) ?? [];
  if (/[*=<>|$"'{};\n]/.test(path) || /^[^/]*\s/.test(path)) return false;
  return path.includes("/") ? /\.[a-z]\w{0,7}$/i.test(path) : FAMILIAR.test(path) && !/^\.\w+$/.test(path);
}

export function fileScreenUrl(
  conversationId: string,
  { path, line }: { path: string; line?: number },
): string {
  return `/c/${conversationId}/file?path=${encodeURIComponent(path)}${line ? `&line=${line}` : ""}`;
}
