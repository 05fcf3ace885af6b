import { isIP } from "node:net";

/** Scripts that are written without spaces end a name, so that "@boxで" mentions "box". */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;
const WORDS = /@?[\p{L}\p{M}\p{N}_]+(?:[.-][\p{L}\p{M}\p{N}_]+)*/gu;

/** Whether the owner's words name a peer: by `@name`, by its name alone, or by its host. */
export function mentions(text: string, peer: { name: string; url: string | null }): boolean {
  const plain = text.normalize("NFKC").toLowerCase();
  const words = new Set([plain, plain.replace(UNSPACED, " ")].flatMap((each) => each.match(WORDS) ?? []));
  const name = peer.name.toLowerCase();
  const bare = [name, URL.parse(peer.url ?? "")?.hostname ?? ""].filter(namesOneMachine);
  return words.has(`@${name}`) || bare.some((each) => words.has(each) || words.has(`@${each}`));
}

/** People write "localhost" and addresses about their own dev servers. */
function namesOneMachine(name: string): boolean {
  return name !== "localhost" && !isIP(name);
}
