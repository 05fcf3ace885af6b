/** Controls, marks that reorder text or take no room, and blanks that pass for a space. Line ends and tabs are fine. */
const INVISIBLE = /(?![ \n\t]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;

/** Emoji are built with selectors and joiners, and some scripts need a joiner between two letters. */
const EMOJI_SELECTOR = /(?<=(?!\p{ASCII})\p{Emoji})\ufe0f/u;
const JOINABLE = String.raw`(?!\p{ASCII})[\p{L}\p{M}\p{Emoji}]`;
const JOINER = String.raw`(?<=${JOINABLE})[\u200c\u200d](?=${JOINABLE})`;

const DISGUISING = new RegExp(`(?!${EMOJI_SELECTOR.source}|${JOINER})${INVISIBLE.source}`, "gu");

/** Writes each character that could make a command or a diff read as another as its code, such as `\u{202e}`. */
export function revealInvisible(text: string): string {
  return text.replace(DISGUISING, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
