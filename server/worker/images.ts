import type { Message } from "../../shared/message.ts";
import type { Image } from "../providers/driver.ts";

/** What every vendor's models take. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_IMAGE_BYTES = 5_000_000;

/** The attachments that a model can look at. The message names every attachment's path as well. */
export async function imagesOf({ files = [] }: Message): Promise<Image[]> {
  const images: Image[] = [];
  for (const { path, mimeType, size } of files) {
    const file = Bun.file(path);
    if (!IMAGE_TYPES.includes(mimeType) || size > LARGEST_IMAGE_BYTES || !(await file.exists())) continue;
    images.push({ mimeType, data: (await file.bytes()).toBase64() });
  }
  return images;
}
