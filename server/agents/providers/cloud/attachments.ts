// The cloud cannot open a file on this machine, so an attachment goes inside the message or not at all.

import type { Message } from "../../../../shared/conversations/message.ts";
import type { Attachment } from "../../../../shared/features/files.ts";
import type { OutgoingEvent } from "./api.ts";

export type Block = Extract<OutgoingEvent, { type: "user.message" }>["content"][number];

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_DOCUMENT_BYTES = 5_000_000;
const PDF = "application/pdf";
const TEXT = /^(text\/|application\/(json|xml|toml|yaml|x-sh|sql)\b)/;

export function whyNotAttach({ name, mimeType, size }: Attachment): string | undefined {
  const isDocument = mimeType === PDF || TEXT.test(mimeType);
  if (IMAGE_TYPES.includes(mimeType) || (isDocument && size <= LARGEST_DOCUMENT_BYTES)) return undefined;
  const taken = "It takes PNG, JPEG, GIF and WebP images, and PDFs and text files of up to 5 MB each.";
  return `Claude Cloud cannot take ${name}. ${taken} Put any other file in the repository.`;
}

/** Every attachment but the images. */
export async function documentsOf(files: Message["files"] = []): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const { path, name: title, mimeType } of files) {
    if (IMAGE_TYPES.includes(mimeType)) continue;
    const file = Bun.file(path);
    const source =
      mimeType === PDF
        ? ({ type: "base64", media_type: PDF, data: (await file.bytes()).toBase64() } as const)
        : ({ type: "text", media_type: "text/plain", data: await file.text() } as const);
    blocks.push({ type: "document", title, source });
  }
  return blocks;
}
