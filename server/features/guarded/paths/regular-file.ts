// Reads and writes that never follow a link at the end of the path, and never open a pipe or a device.
import { closeSync, constants, fstatSync, openSync, readFileSync, statSync } from "node:fs";
import { Refusal } from "../../../../shared/http/errors.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { kindAt } from "./project.ts";

export const LARGEST_FILE_BYTES = 16 * 1024 * 1024;

/** Undefined if nothing is there. */
export function readRegular(path: string, shown: string = path): Buffer | undefined {
  const kind = kindAt(path);
  if (kind === "nothing") return undefined;
  const irregular = new Refusal(
    "invalid_input",
    `${shown} is not a regular file. Name one, or list the folder.`,
  );
  if (kind !== "file") throw irregular;
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw irregular;
    if (stats.size > LARGEST_FILE_BYTES) {
      throw new Refusal("too_large", `${shown} is over 16 MB, which is more than these tools handle.`);
    }
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Keeps the file's permissions. The file is replaced by a rename, so its other hard links keep the old content. */
export function writeRegular(path: string, content: Buffer): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  writeAtomically(path, content, stats ? stats.mode & 0o777 : "usual");
}

export function hashOf(content: Buffer | undefined): string {
  return content ? Bun.SHA256.hash(content, "hex") : "absent";
}
