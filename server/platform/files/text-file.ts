import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { Refusal } from "../../../shared/http/errors.ts";
import { writeAtomically } from "./write-atomically.ts";

const BYTE_ORDER_MARK = /^\uFEFF/;

/** Empty if there is no such file. TextDecoder drops a byte order mark. */
export function readText(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/**
 * For a file that a person wrote. Refuses anything but UTF-8, since a wrong character would be acted on or
 * saved.
 */
export function readSettingsText(path: string): string {
  return decodeExactly(path).replace(BYTE_ORDER_MARK, "");
}

/** Changes a file that a person wrote. `edit` does not see a byte order mark, and the file keeps it. */
export function editSettingsText(path: string, edit: (text: string) => string, mode?: number): void {
  const before = decodeExactly(path);
  const mark = BYTE_ORDER_MARK.exec(before)?.[0] ?? "";
  const after = mark + edit(before.slice(mark.length));
  // Write to the real path, so that a link made by a dotfile manager stays a link.
  if (after !== before) writeAtomically(existsSync(path) ? realpathSync(path) : path, after, mode);
}

function decodeExactly(path: string): string {
  if (!existsSync(path)) return "";
  const bytes = readFileSync(path);
  // UTF-16 can be valid UTF-8, but is then full of NULs.
  if (isUtf8(bytes) && !bytes.includes(0)) return bytes.toString();
  throw new Refusal(
    "invalid_input",
    `${path} is in another encoding than UTF-8. Save it as UTF-8 and try again.`,
  );
}
