import type { Message } from "../../../shared/conversations/message.ts";
import type { Driver, Image } from "../providers/driver.ts";
import { pictureForModel } from "../providers/pictures.ts";

/**
 * The attachments that a model can look at. The message names every attachment's path as well.
 * `warn` tells the owner of each picture that is left out.
 */
export async function imagesOf(
  { files = [] }: Message,
  driver: Driver,
  warn: (text: string) => void,
): Promise<Image[]> {
  const images: Image[] = [];
  for (const { path, name, mimeType } of files) {
    if (!mimeType.startsWith("image/")) continue;
    const image = driver.isBlind ? undefined : await pictureForModel(path);
    const cause = driver.isBlind ? "This agent takes no pictures" : "It could not be read as a picture";
    if (image) images.push(image);
    else warn(`The model does not see ${name}. ${cause}, so it goes as a file only.`);
  }
  return images;
}
