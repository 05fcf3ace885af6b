// Follows Markdown's fences line by line, for what reads a reply without parsing it.

/** A fence may begin on the line of a list item's mark. */
const FENCE = /^\s*((?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)/;

export interface Fence {
  /** What comes before the marker on its first line. */
  lead: string;
  marker: string;
  title: string;
  /** It holds Markdown. Models put fences in it without making the outer one longer. */
  isDocument: boolean;
  holdsOpenFence?: boolean;
}

/** The first word of a fence's title. The rest may name a file. */
export function languageOf(title: string): string {
  return title.split(/\s/, 1)[0] ?? "";
}

/** The fence that is open after `line`, given the one that was open before it. */
export function fenceAfter(open: Fence | undefined, line: string): Fence | undefined {
  const [, bullet, marker, rest = ""] = FENCE.exec(line) ?? [];
  if (!marker) return open;
  const title = rest.trim();
  if (!open) {
    const lead = line.slice(0, line.indexOf(marker));
    return { lead, marker, title, isDocument: /^(md|markdown)\b/i.test(title) };
  }
  if (!marker.startsWith(open.marker)) return open;
  if (title !== "" || bullet) return open.isDocument ? { ...open, holdsOpenFence: true } : open;
  return open.holdsOpenFence ? { ...open, holdsOpenFence: false } : undefined;
}
