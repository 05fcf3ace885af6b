// What the owner may read: files inside a conversation's folder, and media that a reply names.

import { accessSync, constants, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import type { Item } from "../../../shared/conversations/items.ts";
import {
  type FilePart,
  type FileView,
  type FolderContents,
  fileLimits,
} from "../../../shared/features/files.ts";
import { namedMedia } from "../../../shared/features/named-media.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { permissionRemedy } from "../../platform/causes.ts";
import { type Bounds, locate, realPathOf } from "../../platform/files/confine.ts";
import { type ContentType, sniff } from "../../platform/files/media-type.ts";
import { BINARY_CHECK_BYTES, decodeText, isBinary } from "../../platform/files/text.ts";

const NEWLINE = 0x0a;

/** The real path of a readable file inside the bounds. */
export function findFile(bounds: Bounds, given: string): string {
  return checkReadable(findInside(bounds, given));
}

function findInside(bounds: Bounds, given: string): string {
  const location = locate(bounds, given);
  if (location.found === "inside") return location.path;
  if (location.found === "nothing") throw missing(given);
  throw new Refusal(
    "forbidden",
    `${given} is outside this conversation's folder, so it is not shown. Ask the agent to copy it there.`,
  );
}

export async function viewFile(
  bounds: Bounds,
  given: string,
  from = 1,
  limit: number = fileLimits.shownLines,
): Promise<FileView> {
  try {
    return await readView(bounds, findFile(bounds, given), from, limit);
  } catch (error) {
    // It was there a moment ago.
    throw hasCode(error, "ENOENT", "ENOTDIR") ? missing(given) : error;
  }
}

async function readView(bounds: Bounds, path: string, from: number, limit: number): Promise<FileView> {
  const file = Bun.file(path);
  const facts = { path: relative(bounds.folder, path), size: file.size };
  const binary = isBinary(await file.slice(0, BINARY_CHECK_BYTES).bytes());
  const type = await sniff(path);
  // Text can look like media by chance, since "BM" is all that marks a bitmap. So only SVG may be both.
  if (type?.media && (binary || type.mimeType === "image/svg+xml")) return { ...facts, kind: type.media };
  if (binary || type?.mimeType === "application/pdf") return { ...facts, kind: "binary" };
  return { ...facts, kind: "text", ...(await readPart(file, from, limit)) };
}

async function readPart(file: Bun.BunFile, from: number, limit: number): Promise<FilePart> {
  const start = await offsetOfLine(file, from);
  const end = start + fileLimits.shownBytes;
  const goesOn = end < file.size;
  const text = decodeText(await file.slice(start, end).bytes(), { truncated: goesOn });
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/, limit + 2);
  const isCut = goesOn && lines.length === 1;
  // After the last line break comes nothing, or the start of a line that belongs to the next part.
  if (!isCut && (goesOn || lines.at(-1) === "")) lines.pop();
  const truncated = goesOn || lines.length > limit;
  return { from, lines: lines.slice(0, limit), truncated, isCut: isCut || undefined };
}

/** The file's size, if it has no such line. */
async function offsetOfLine(file: Bun.BunFile, number: number): Promise<number> {
  let breaksLeft = number - 1;
  let offset = 0;
  while (breaksLeft > 0 && offset < file.size) {
    const chunk = await file.slice(offset, offset + fileLimits.shownBytes).bytes();
    // The file has shrunk.
    if (chunk.length === 0) break;
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1))
      if (--breaksLeft === 0) return offset + at + 1;
    offset += chunk.length;
  }
  return offset;
}

/** All that is in it, ignored files too, except git's own folder. */
export async function listFolder(bounds: Bounds, given: string): Promise<FolderContents> {
  const path = findInside(bounds, given);
  const found = await readdir(path, { withFileTypes: true }).catch((error: unknown) => {
    if (hasCode(error, "ENOTDIR")) throw new Refusal("invalid_input", `${given} is a file. Name a folder.`);
    throw hasCode(error, "EACCES", "EPERM") ? unreadable(path, error) : error;
  });
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const leadsToFolder = (name: string): boolean => {
    const target = realPathOf(join(path, name));
    return target !== undefined && statSync(target).isDirectory();
  };
  const entries = found
    .filter(({ name }) => name !== ".git")
    .map((entry) => ({
      name: entry.name,
      isFolder: entry.isSymbolicLink() ? leadsToFolder(entry.name) : entry.isDirectory(),
    }))
    .sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || byName(a.name, b.name));
  const shown = entries.slice(0, fileLimits.folderEntries);
  return { entries: shown, omitted: entries.length - shown.length };
}

/**
 * Finds media that a reply names. It may lie outside the folder, since agents save screenshots in temporary
 * ones.
 */
export async function findMedia(
  reply: Item | undefined,
  given: string,
): Promise<{ path: string; type: ContentType }> {
  if (reply?.kind !== "agent" || !namedMedia(reply.text).includes(given)) {
    throw new Refusal("forbidden", "That reply names no such picture, video or sound, so it is not shown.");
  }
  const path = realPathOf(given);
  if (!path) throw missing(given);
  const type = await sniff(checkReadable(path));
  if (type?.media) return { path, type };
  throw new Refusal(
    "forbidden",
    `${basename(given)} is not a picture, video or sound, whatever its name says.`,
  );
}

/** Accepts only regular files, because reading a pipe or a device might never end. */
function checkReadable(path: string): string {
  if (!statSync(path).isFile()) {
    throw new Refusal("invalid_input", `${path} is a folder or a special file. Choose an ordinary file.`);
  }
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    if (!hasCode(error, "EACCES", "EPERM")) throw error;
    throw unreadable(path, error);
  }
  return path;
}

function unreadable(path: string, error: unknown): Refusal {
  return new Refusal("forbidden", `The relay may not read ${path}. ${permissionRemedy(error)}.`);
}

function missing(given: string): Refusal {
  return new Refusal("not_found", `There is no file ${given}. It may have been moved or deleted.`);
}
