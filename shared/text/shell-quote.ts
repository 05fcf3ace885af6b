/** A word as a shell must be given it. Stored grants are keyed on commands written so, so this must not change. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
