// Shortening text. No function here cuts between the two halves of a surrogate pair.

/** The first `most` characters, with nothing to mark the cut. */
export function startOf(text: string, most: number): string {
  return text.slice(0, splitsPair(text, most) ? most - 1 : most);
}

/** The last `most` characters, with nothing to mark the cut. */
export function endOf(text: string, most: number): string {
  const from = Math.max(0, text.length - most);
  return text.slice(splitsPair(text, from) ? from + 1 : from);
}

/** At most `most` characters, of which the last is an ellipsis if anything was cut. */
export function clip(text: string, most: number): string {
  return text.length > most ? `${startOf(text, most - 1)}…` : text;
}

/** Keeps `most` characters from the two ends: the start of an output says what ran, and its end how that went. */
export function clipMiddle(text: string, most: number): string {
  if (text.length <= most) return text;
  const half = Math.floor(most / 2);
  return `${startOf(text, half)}\n… ${text.length - 2 * half} characters left out …\n${endOf(text, half)}`;
}

/** Clips to one line with no invisible characters, so that it cannot pose as the start of another line. */
export function oneLine(text: string, most: number): string {
  // Only the start of a long text is searched.
  const start = startOf(text, most * 8);
  const line = start.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim();
  return clip(start.length < text.length ? `${line}…` : line, most);
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
