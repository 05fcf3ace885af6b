// How much work a text is to draw. A letter is little, but each mark may become an element.
import { startOf } from "../../shared/text/clip.ts";

/** What one frame may draw: about 6,000 characters of ordinary Markdown. */
export const STEP_EFFORT = 10_000;
/** The same for text that is not parsed, where marks cost little. */
export const PLAIN_STEP_EFFORT = 40_000;
const MARKS = "\n*_`$[|<>~\\./&";
/** These are marks only before a space. */
const BULLETS = "-+)";
const MARK_EFFORT = 10;
/** Beyond ASCII, a character may need shaping, another font or a change of direction. */
const OTHER_SCRIPT_EFFORT = 3;

function effortAt(text: string, index: number): number {
  const character = text.charAt(index);
  if (MARKS.includes(character) || (text[index + 1] === " " && BULLETS.includes(character)))
    return MARK_EFFORT;
  return character > "~" ? OTHER_SCRIPT_EFFORT : 1;
}

export function effortOf(text: string): number {
  let effort = 0;
  for (let index = 0; index < text.length; index++) effort += effortAt(text, index);
  return effort;
}

/** Where the step that begins at `from` ends: with the text, or else after a line or a word if it has one. */
export function stepEnd(text: string, from: number, effort = STEP_EFFORT): number {
  let end = from;
  for (let left = effort; left > 0 && end < text.length; end++) left -= effortAt(text, end);
  if (end >= text.length) return text.length;
  const step = startOf(text.slice(from, end + 1), end - from);
  return from + (step.lastIndexOf("\n") + 1 || step.lastIndexOf(" ") + 1 || step.length);
}

/** For plain text. Together they are exactly the text. */
export function splitInSteps(text: string): string[] {
  const steps: string[] = [];
  for (let from = 0; from < text.length; ) {
    const end = stepEnd(text, from, PLAIN_STEP_EFFORT);
    steps.push(text.slice(from, end));
    from = end;
  }
  return steps;
}
