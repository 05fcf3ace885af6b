import { endOf } from "../../../shared/text/clip.ts";

const MOST_CHARACTERS = 32_000;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what a terminal obeys
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same
const LINES_UP = /\x1b\[(\d*)[AF]/;

/** The end of what a terminal would show, without colours. A line that was redrawn has its last state. */
export function plainOutput(printed: string): string {
  const lines: string[] = [""];
  // Splitting gives text, a number of lines, text, and so on.
  for (const [index, part] of printed.replace(TO_FIRST_COLUMN, "\r").split(LINES_UP).entries()) {
    if (index % 2 === 1) lines.splice(-1 - Number(part || 1), Infinity, "");
    else for (const line of `${lines.pop()}${Bun.stripANSI(part)}`.split("\n")) lines.push(line);
  }
  const text = lines.map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
  return endOf(text, MOST_CHARACTERS).replace(/[^\P{Cc}\n\t]/gu, "");
}
