import type { VNode } from "preact";
import { type Attachment, fileUrls } from "../../../shared/features/files.ts";
import { useRelay } from "../../relay/relay.ts";
import { RowText } from "../../ui/option.tsx";
import { Media } from "./media.tsx";
import { sizeInWords } from "./sizes.ts";

interface AttachmentsProps {
  conversationId: string;
  attachments: Attachment[];
}

/** What the owner sent with a message. */
export function Attachments({ conversationId, attachments }: AttachmentsProps): VNode {
  const relay = useRelay();
  return (
    <div class="attachments">
      {attachments.map(({ id, name, mimeType, size }) => {
        const url = relay.client.url(fileUrls.upload(conversationId, id));
        const kind = (["image", "video", "audio"] as const).find((each) => mimeType.startsWith(each));
        const file = (
          <a key={id} class="attachment" href={url} download={name}>
            <RowText title={name}>{sizeInWords(size)}</RowText>
          </a>
        );
        if (!kind) return file;
        return (
          <Media key={id} kind={kind} url={url} label={name}>
            {file}
          </Media>
        );
      })}
    </div>
  );
}
