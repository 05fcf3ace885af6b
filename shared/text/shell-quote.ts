/** A word as a shell must be given it, in quotes only if it needs them. */
export function shellQuote(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./^-][\p{L}\p{N}_@%+=:,./^~-]*$/u.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}
