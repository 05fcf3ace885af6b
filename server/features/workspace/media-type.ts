import type { MediaKind } from "../../../shared/features/files.ts";

const SVG_PROLOGUE = /<\?xml[^>]*>|<!--.*?-->|<!DOCTYPE svg[^>]*>/gis;
const SVG_PROLOGUE_BYTES = 4096;

export interface ContentType {
  mimeType: string;
  media?: MediaKind;
}

/** Judges a regular file by its content, whatever it is called. Undefined for text and unknown formats. */
export async function sniff(path: string): Promise<ContentType | undefined> {
  const start = await Bun.file(path).slice(0, SVG_PROLOGUE_BYTES).text();
  if (/^\s*<svg[\s>]/.test(start.replace(SVG_PROLOGUE, "")))
    return { mimeType: "image/svg+xml", media: "image" };

  const { fileTypeFromFile } = await import("file-type");
  const mimeType = (await fileTypeFromFile(path))?.mime;
  if (!mimeType) return undefined;
  const media = (["image", "video", "audio"] as const).find((kind) => mimeType.startsWith(`${kind}/`));
  return { mimeType, media };
}
