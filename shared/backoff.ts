/** Gives the wait in milliseconds before a retry. It doubles with each earlier failure, up to `longestMs`. */
export function backoff(firstMs: number, longestMs: number): (earlierFailures: number) => number {
  return (earlierFailures) => Math.min(firstMs * 2 ** earlierFailures, longestMs);
}
