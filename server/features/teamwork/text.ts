import { PREVIEW_TOKEN } from "../../platform/config/mask-secrets.ts";

/** Beckon's tokens, the secrets of its links, and the token in a preview's address. */
const TOKENS = new RegExp(
  String.raw`\bbeckon_[\w-]{40,}|(?<=/(?:signin|pair)#)[\w-]+|${PREVIEW_TOKEN.source}`,
  "g",
);

/** For anything that leaves one conversation for another. */
export function withoutTokens<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === "string" ? each.replace(TOKENS, "[secret]") : each,
  );
}

/** A long text loses its middle: its start says what it is about, and its end what came of it. */
export function clipMiddle(whole: string, most: number): string {
  // First, as half a token would no longer be recognised.
  const text = withoutTokens(whole);
  if (text.length <= most) return text;
  const gap = `\n[… ${text.length} characters in all …]\n`;
  const half = Math.max(1, Math.floor((most - gap.length) / 2));
  return (text.slice(0, half) + gap + text.slice(-half)).toWellFormed();
}

/** The names that are most like a mistyped one, the likeliest first. */
export function nearest(typed: string, names: string[], most = 5): string[] {
  const wanted = pairsIn(typed);
  const likeness = (name: string): number => {
    const pairs = pairsIn(name);
    return pairs.intersection(wanted).size / pairs.union(wanted).size;
  };
  return names.toSorted((a, b) => likeness(b) - likeness(a)).slice(0, most);
}

function pairsIn(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
}
