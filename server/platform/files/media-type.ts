import type { MediaKind } from "../../../shared/features/files.ts";

const SVG_PROLOGUE = /<\?xml[^>]*>|<!--.*?-->|<!DOCTYPE svg[^>]*>/gis;
const SVG_PROLOGUE_BYTES = 4096;

export interface ContentType {
  mimeType: string;
  media?: MediaKind;
}

/** Judges a regular file, given by its path or as a blob, by its content, whatever it is called. Undefined for text and unknown formats. */
export async function sniff(file: string | Blob): Promise<ContentType | undefined> {
  const blob = typeof file === "string" ? Bun.file(file) : file;
  const start = await blob.slice(0, SVG_PROLOGUE_BYTES).text();
  if (/^\s*<svg[\s>]/.test(start.replace(SVG_PROLOGUE, "")))
    return { mimeType: "image/svg+xml", media: "image" };

  const { fileTypeFromBlob, fileTypeFromFile } = await import("file-type");
  const mimeType = (await (typeof file === "string" ? fileTypeFromFile(file) : fileTypeFromBlob(file)))?.mime;
  if (!mimeType) return undefined;
  const media = (["image", "video", "audio"] as const).find((kind) => mimeType.startsWith(`${kind}/`));
  return { mimeType, media };
}
