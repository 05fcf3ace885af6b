// The content of a project's files as text. It is always read as UTF-8, and no other encoding is guessed.

/** As far as git looks. */
export const BINARY_CHECK_BYTES = 8000;

/** Git's rule: there is a NUL near the start. That makes text in UTF-16 binary too. */
export function isBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, BINARY_CHECK_BYTES).includes(0);
}

/**
 * An invalid byte becomes U+FFFD, so never write the result back to the file. A byte order mark is kept.
 * Set `truncated` if the bytes were cut off, to drop a last character that the cut has split.
 */
export function decodeText(bytes: Uint8Array, { truncated = false } = {}): string {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes, { stream: truncated });
}
