// Splits on "\n" only. `node:readline` also splits on U+2028, which JSON leaves unescaped inside strings, and
// `Bun.JSONL.parseChunk` parses an unfinished line again with every chunk, which is slow for a long one.

/** Returns a function that takes chunks of a stream and gives back the lines that each completes. */
export function createLineSplitter(): (chunk: Uint8Array) => string[] {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (chunk) => {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    return lines;
  };
}

/** Yields each complete line of a stream. It reads the next chunk only when the caller asks for more. */
export async function* readLines(chunks: AsyncIterable<Uint8Array> | null): AsyncGenerator<string> {
  const split = createLineSplitter();
  for await (const chunk of chunks ?? []) yield* split(chunk);
}
