// What the owner may read: files inside a conversation's folder, and media that a reply names.
import { accessSync, constants, statSync } from "node:fs";
import { basename, relative } from "node:path";
import type { Item } from "../../../shared/conversations/items.ts";
import { type FileView, fileLimits } from "../../../shared/features/files.ts";
import { namedMedia } from "../../../shared/features/named-media.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { type Bounds, locate, realPathOf } from "../../platform/files/confine.ts";
import { type ContentType, sniff } from "../../platform/files/media-type.ts";
import { decodeText, isBinary } from "../../platform/files/text.ts";

/** The real path of a readable file inside the bounds. */
export function findFile(bounds: Bounds, given: string): string {
  const location = locate(bounds, given);
  if (location.found === "inside") return checkReadable(location.path);
  if (location.found === "nothing") throw missing(given);
  throw new Refusal(
    "forbidden",
    `${given} is outside this conversation's folder, so it is not shown. Ask the agent to copy it there.`,
  );
}

export async function viewFile(bounds: Bounds, given: string): Promise<FileView> {
  const path = findFile(bounds, given);
  const file = Bun.file(path);
  const facts = { path: relative(bounds.folder, path), size: file.size };
  const bytes = await file.slice(0, fileLimits.shownBytes).bytes();
  const binary = isBinary(bytes);
  const type = await sniff(path);
  // Text can look like media by chance, since "BM" is all that marks a bitmap. So only SVG may be both.
  if (type?.media && (binary || type.mimeType === "image/svg+xml")) return { ...facts, kind: type.media };
  if (binary || type?.mimeType === "application/pdf") return { ...facts, kind: "binary" };

  const isCut = file.size > fileLimits.shownBytes;
  const text = decodeText(bytes, { truncated: isCut }).replace(/^\uFEFF/, "");
  const lines = text.split("\n", fileLimits.shownLines + 2);
  if (lines.at(-1) === "") lines.pop();
  return {
    ...facts,
    kind: "text",
    lines: lines.slice(0, fileLimits.shownLines).map((line) => line.replace(/\r$/, "")),
    truncated: isCut || lines.length > fileLimits.shownLines,
  };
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
    throw new Refusal("forbidden", `The relay may not read ${path}. Change its permissions.`);
  }
  return path;
}

function missing(given: string): Refusal {
  return new Refusal("not_found", `There is no file ${given}. It may have been moved or deleted.`);
}
