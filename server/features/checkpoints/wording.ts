import { oneLine } from "../../../shared/text/clip.ts";

const NAMED_FILES = 10;

/** Names the first few paths, on one line. */
export function listed(paths: string[]): string {
  const named = paths.slice(0, NAMED_FILES).map((path) => oneLine(path, 200));
  const more = paths.length - named.length;
  return named.join(", ") + (more > 0 ? ` and ${more} more` : "");
}
