// Turns terms into FTS5 queries. A key holds no ASCII but letters and digits, so nothing typed can become syntax.
import type { Store } from "../../../platform/store/store.ts";
import type { Term } from "./text.ts";

/** The index has a list of its own for each prefix up to this length. */
const INDEXED_PREFIX = 12;
const MOST_COMPLETIONS = 24;

export function createPhraseWriter(store: Store): (term: Term) => string {
  store.run("CREATE VIRTUAL TABLE temp.search_words USING fts5vocab (main, search, instance)");

  /** The indexed words that begin with `start`, or undefined if there are too many. */
  function completionsOf(start: string): string[] | undefined {
    const words: string[] = [];
    for (let from = start; words.length <= MOST_COMPLETIONS; from = `${words.at(-1)}!`) {
      const next = store.get<{ term: string }>("SELECT term FROM search_words WHERE term >= ? LIMIT 1", from);
      if (!next?.term.startsWith(start)) return words;
      words.push(next.term);
    }
    return undefined;
  }

  /** For a longer prefix FTS5 reads every match before it gives the first. For whole words it reads as it goes. */
  function phraseOf({ keys, prefix }: Term): string {
    const quoted = (words: string[]): string => `"${words.join(" ")}"`;
    if (!prefix) return quoted(keys);
    const start = keys.at(-1) ?? "";
    const completions = [...start].length <= INDEXED_PREFIX ? undefined : completionsOf(start);
    if (!completions) return `${quoted(keys)}*`;
    const words = new Set([start, ...completions]);
    return `(${[...words].map((word) => quoted(keys.with(-1, word))).join(" OR ")})`;
  }

  return phraseOf;
}
