import { isUtf8 } from "node:buffer";
import {
  chmodSync,
  existsSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { Refusal } from "../../shared/errors.ts";

const BYTE_ORDER_MARK = /^\uFEFF/;

/** Empty if there is no such file. TextDecoder drops a byte order mark. */
export function readText(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

/** For a file that a person wrote, in which a wrong guess at a character would be acted on or saved. */
export function readSettingsText(path: string): string {
  return decodeExactly(path).replace(BYTE_ORDER_MARK, "");
}

/** Changes a file that a person wrote. `edit` does not see a byte order mark, and the file keeps it. */
export function editSettingsText(path: string, edit: (text: string) => string, mode?: number): void {
  const before = decodeExactly(path);
  const mark = BYTE_ORDER_MARK.exec(before)?.[0] ?? "";
  const after = mark + edit(before.slice(mark.length));
  if (after !== before) writePrivately(path, after, mode);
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

/** All or nothing, and through a symbolic link if the file is one. */
export function writePrivately(path: string, text: string, mode = 0o600): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    chmodSync(draft, mode);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
