// Text files that are not UTF-8. The model reads and writes plain text, and the file keeps its encoding.
import { isAscii, isUtf8 } from "node:buffer";
import { Refusal } from "../../../../shared/http/errors.ts";
import { decodeLines, asText as recoded } from "../../../platform/files/text.ts";

/** Every byte means one character in it, so the bytes of any other old encoding survive an edit too. */
const WINDOWS_1252 = new TextDecoder("windows-1252").decode(
  Uint8Array.from({ length: 256 }, (_, byte) => byte),
);

/** Undefined for a binary file. UTF-8's byte order mark stays. */
export function decodeText(content: Buffer): string | undefined {
  if (isUtf8(content)) return content.includes(0) ? undefined : content.toString();
  const bytes = recoded(content);
  return bytes && decodeLines(bytes, Infinity).join("\n");
}

/** `text` as the new content of a file that holds `before`. Lines that it already has keep their bytes. */
export function encodeLike(before: Buffer | undefined, text: string): Buffer {
  if (!before || isUtf8(before) || !recoded(before)) return Buffer.from(text);
  const mark = before.toString("hex", 0, 2);
  if (mark === "fffe") return Buffer.from(`\ufeff${text}`, "utf16le");
  if (mark === "feff") return Buffer.from(`\ufeff${text}`, "utf16le").swap16();

  const lines = before
    .toString("latin1")
    .split("\n")
    .map((line) => Buffer.from(line, "latin1"));
  const unused = Map.groupBy(lines, (line) => decodeLines(line, 1).join());
  const wanted = text.split("\n").map((line) => unused.get(line)?.shift() ?? line);
  const encode = encoderFor([...unused.values()].flat(), lines);
  const encoded = wanted.map((line) => (typeof line === "string" ? encode(line) : line).toString("latin1"));
  return Buffer.from(encoded.join("\n"), "latin1");
}

/** A file may mix encodings. New lines take that of the lines that they replace, or else the file's. */
function encoderFor(replaced: Buffer[], all: Buffer[]): (line: string) => Buffer {
  const hasUtf8 = (lines: Buffer[]): boolean => lines.some((line) => !isAscii(line) && isUtf8(line));
  if (replaced.every((line) => isUtf8(line)))
    return hasUtf8(all) ? (line) => Buffer.from(line) : toWindows1252;
  if (!hasUtf8(replaced)) return toWindows1252;
  throw new Refusal("invalid_input", "These lines are in different encodings. Change them one at a time.");
}

function toWindows1252(line: string): Buffer {
  return Buffer.from(
    Array.from(line, (character) => {
      const byte = WINDOWS_1252.indexOf(character);
      if (byte >= 0) return byte;
      const remedy = "Write it as an escape, or delete the file and write it anew as UTF-8.";
      throw new Refusal("invalid_input", `The file is not UTF-8, and cannot hold "${character}". ${remedy}`);
    }),
  );
}
