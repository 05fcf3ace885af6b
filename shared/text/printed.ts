// Makes readable text of what a program printed for a terminal.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: these are what a terminal obeys
import { endOf } from "./clip.ts";

const MOST_CHARACTERS = 32_000;

const COLOUR = /\x1b\[[\d;]*m/g;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
const LINES_UP = /\x1b\[(\d*)[AF]/;
const CLEARED_SCREEN = /\x1b\[(?:1;1)?H\x1b\[0?J|\x1b\[2J|\x1bc/g;
/** Any escape sequence, even a cut one, but those that set a colour or erase a line. */
const OTHER_ESCAPE = /\x1b(?!\[[\d;]*[mK])(?:\][^\x07\x1b\n]*|\[[0-?]*[ -/]*[@-~]?|[ -/]*[0-~]?)/g;
const ERASE = /\x1b\[[\d;]*K/g;
const COLOUR_OR_CHARACTER = new RegExp(`${COLOUR.source}|.`, "gsu");
const CONTROL = /[^\P{Cc}\n\t\x1b]/gu;

/**
 * The end of what a terminal would show. A line that was redrawn has its last state, and a cleared screen is kept.
 * The only escape sequences left are colours.
 */
export function colouredOutput(printed: string): string {
  const lines: string[] = [""];
  const screens = printed.split(CLEARED_SCREEN);
  const shown = screens.pop();
  const joined = [...screens.map((screen) => screen.trimEnd()).filter(Boolean), shown].join("\n\n");
  // Splitting gives text, a number of lines, text, and so on.
  for (const [index, part] of joined.replace(TO_FIRST_COLUMN, "\r").split(LINES_UP).entries()) {
    if (index % 2 === 1) lines.splice(-1 - Number(part || 1), Infinity, "");
    else for (const line of `${lines.pop()}${part.replace(OTHER_ESCAPE, "")}`.split("\n")) lines.push(line);
  }
  const final = lines
    .slice(-MOST_CHARACTERS)
    .map((line) => afterBackspaces(lastState(line).replace(ERASE, "")));
  return endInColour(final.join("\n").replace(CONTROL, ""));
}

export function withoutColours(coloured: string): string {
  return coloured.replace(COLOUR, "");
}

function lastState(line: string): string {
  if (!line.includes("\r")) return line;
  const states = line.split("\r");
  const last = Math.max(0, states.map(withoutColours).findLastIndex(Boolean));
  // A colour that was set or ended in the state before still holds.
  return (states[last - 1]?.match(COLOUR)?.at(-1) ?? "") + states.slice(last).join("");
}

/** Each backspace rubs out a character, and leaves colours alone. */
function afterBackspaces(line: string): string {
  if (!line.includes("\b")) return line;
  const pieces = line.match(COLOUR_OR_CHARACTER) ?? [];
  const characters: number[] = [];
  for (const [index, piece] of pieces.entries()) {
    if (piece === "\b") pieces[characters.pop() ?? index] = "";
    else if (!piece.startsWith("\x1b")) characters.push(index);
  }
  return pieces.join("");
}

/** Colours take up no room, unless they are most of the text. No cut falls inside one. */
function endInColour(text: string): string {
  // Splitting gives text, a colour, text, and so on.
  const parts = text.split(new RegExp(`(${COLOUR.source})`));
  let kept = "";
  let room = MOST_CHARACTERS;
  for (let index = parts.length - 1; index >= 0 && room > 0; index -= 2) {
    const piece = endOf(parts[index] ?? "", room);
    room -= parts[index]?.length ?? 0;
    kept = (kept.length < 3 * MOST_CHARACTERS ? (parts[index - 1] ?? "") : "") + piece + kept;
  }
  return kept;
}
