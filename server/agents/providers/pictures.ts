// An attached picture, in a form and size that every vendor's models take.
import { hasCode } from "../../../shared/http/errors.ts";
import type { Image } from "./driver.ts";

const MODEL_FORMATS = ["png", "jpeg", "gif", "webp"];
/** Models refuse a larger picture once a conversation holds many, and scale it down in any case. */
const LONGEST_EDGE = 2000;
/** So that all of a message's pictures fit in one request. */
const LARGEST_BYTES = 1_000_000;
const UNREADABLE = ["UNKNOWN_FORMAT", "FORMAT_UNSUPPORTED", "DECODE_FAILED", "TOO_MANY_PIXELS"];

/** Whether this machine can decode it. HEIC, AVIF and TIFF need the system's codecs, which Linux lacks. */
export async function isReadablePicture(path: string): Promise<boolean> {
  return (await unlessUnreadable(new Bun.Image(path).metadata())) !== undefined;
}

/** Undefined if the file is gone or cannot be decoded. */
export function pictureForModel(path: string): Promise<Image | undefined> {
  return unlessUnreadable(fit(path));
}

async function fit(path: string): Promise<Image> {
  const bytes = await Bun.file(path).bytes();
  const { format, width, height } = await new Bun.Image(bytes).metadata();
  if (
    MODEL_FORMATS.includes(format) &&
    bytes.length <= LARGEST_BYTES &&
    Math.max(width, height) <= LONGEST_EDGE
  )
    return { mimeType: `image/${format}`, data: bytes.toBase64() };

  const scaled = (): Bun.Image =>
    new Bun.Image(bytes).resize(LONGEST_EDGE, LONGEST_EDGE, { fit: "inside", withoutEnlargement: true });
  // A screenshot keeps its sharp text and its transparency.
  const png = format === "png" ? await scaled().png().bytes() : undefined;
  if (png && png.length <= LARGEST_BYTES) return { mimeType: "image/png", data: png.toBase64() };
  return { mimeType: "image/jpeg", data: await scaled().jpeg({ quality: 80 }).toBase64() };
}

async function unlessUnreadable<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, "ENOENT", ...UNREADABLE.map((cause) => `ERR_IMAGE_${cause}`))) return undefined;
    throw error;
  }
}
