import type { Message } from "../../shared/message.ts";
import { IMAGE_TYPES, type Image, LARGEST_INLINE_BYTES } from "../providers/driver.ts";

/** The attachments that a model can look at. The message names every attachment's path as well. */
export async function imagesOf({ files = [] }: Message): Promise<Image[]> {
  const images: Image[] = [];
  for (const { path, mimeType, size } of files) {
    const file = Bun.file(path);
    if (!IMAGE_TYPES.includes(mimeType) || size > LARGEST_INLINE_BYTES || !(await file.exists())) continue;
    images.push({ mimeType, data: (await file.bytes()).toBase64() });
  }
  return images;
}
