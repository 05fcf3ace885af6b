const utf8 = new TextDecoder("utf-8", { fatal: true });
const NEWLINE = 0x0a;
/** As far as git looks. */
const BINARY_SNIFF_BYTES = 8000;

/** Each line is read by itself, so one stray byte does not garble the others. A final newline gives a last, empty line. */
export function decodeLines(bytes: Uint8Array, most: number): string[] {
  const lines: string[] = [];
  for (let start = 0; start <= bytes.length && lines.length < most; ) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline === -1 ? bytes.length : newline;
    lines.push(decodeLine(bytes.subarray(start, end)));
    start = end + 1;
  }
  return lines;
}

/** UTF-16 is recoded as UTF-8. Undefined for what is not text. */
export function asText(bytes: Uint8Array): Uint8Array | undefined {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString("hex");
  if (mark === "fffe" || mark === "feff") {
    return Buffer.from(new TextDecoder(mark === "fffe" ? "utf-16le" : "utf-16be").decode(bytes));
  }
  return bytes.subarray(0, BINARY_SNIFF_BYTES).includes(0) ? undefined : bytes;
}

/** Drops a UTF-8 character that a cut at the end may have split. */
export function endAtCharacter(bytes: Uint8Array): Uint8Array {
  const lastStart = bytes.findLastIndex((byte) => (byte & 0b1100_0000) !== 0b1000_0000);
  return bytes.subarray(0, Math.max(lastStart, 0));
}

function decodeLine(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    // The commonest older encoding, and one in which every byte means something.
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
