// Which media files a reply names. The app shows these, and the relay serves no others.
import type { MediaKind } from "./files.ts";

const EXTENSIONS: Record<MediaKind, string[]> = {
  image: ["png", "jpg", "jpeg", "gif", "webp", "avif", "bmp", "svg"],
  video: ["mp4", "m4v", "mov", "webm", "ogv"],
  audio: ["mp3", "m4a", "aac", "wav", "flac", "ogg", "oga", "opus"],
};

const EXTENSION = `\\.(?:${Object.values(EXTENSIONS).flat().join("|")})`;
const HAS_EXTENSION = new RegExp(EXTENSION, "i");
const ENCLOSED = (banned: string): string => `((?:file://)?/[^\\n${banned}]{1,1000}?${EXTENSION})`;

/** A path may hold spaces only where something marks its end. After `=` it is most likely an address in markup. */
const MENTION = new RegExp(
  [
    `\\]\\(<?${ENCLOSED("<>[")}>?(?: +"[^"\\n]{0,200}")?\\)`,
    `\`${ENCLOSED("`")}\``,
    `(?<!=)"${ENCLOSED('"')}"`,
    `(?<=^|[\\s(*'：])(?<!=')${ENCLOSED("\\s")}(?![\\w/-]|\\.\\w)`,
  ].join("|"),
  "gi",
);

export function mediaKindOf(path: string): MediaKind | undefined {
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  return (["image", "video", "audio"] as const).find((kind) => EXTENSIONS[kind].includes(extension));
}

/** Absolute paths, each once, in the order of their first mention. */
export function namedMedia(text: string): string[] {
  // The search for a path can read each character a thousand times, so it skips the lines that cannot hold one.
  const lines = text.split("\n").filter((line) => HAS_EXTENSION.test(line));
  const paths = [...lines.join("\n").matchAll(MENTION)].map(([, linked, coded, quoted, bare = ""]) => {
    const written = linked ?? coded ?? quoted ?? bare;
    return linked || written.startsWith("file:") ? pathOfLink(written) : written;
  });
  return [...new Set(paths)].filter((path) => !path.startsWith("//"));
}

/** The path that a Markdown link's destination stands for. */
export function pathOfLink(destination: string): string {
  const path = destination.replace(/^file:\/\//i, "").replace(/\\([()_])/g, "$1");
  try {
    return decodeURIComponent(path);
  } catch {
    // A percent sign that escapes nothing is part of the name.
    return path;
  }
}
