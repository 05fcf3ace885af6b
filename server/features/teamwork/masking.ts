import { clipMiddle } from "../../../shared/text/clip.ts";
import { PREVIEW_TOKEN } from "../../platform/config/mask-secrets.ts";

/** Beckon's tokens, the secrets of its links, and the token in a preview's address. */
const TOKENS = new RegExp(
  String.raw`\bbeckon_[\w-]{40,}|(?<=/(?:signin|pair)#)[\w-]+|${PREVIEW_TOKEN.source}`,
  "g",
);

/** Masks tokens in every string of a value. Apply it to anything that one conversation passes to another. */
export function withoutTokens<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" ? each.replace(TOKENS, "[secret]") : each,
  );
}

/** `clipMiddle` adds its note about the gap on top of the characters that it keeps. */
const GAP_NOTE_CHARACTERS = 40;

/** Clips the middle of a text, to `most` characters. Masking comes first, because half a token would not be recognised. */
export function maskAndClip(whole: string, most: number): string {
  const text = withoutTokens(whole);
  return text.length <= most ? text : clipMiddle(text, most - GAP_NOTE_CHARACTERS);
}
