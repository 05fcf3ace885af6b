import type { ComponentChildren, VNode } from "preact";
import { fileUrls } from "../../../shared/features/files.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { editMessageDraft, messageDraft } from "../conversation/message-draft.ts";
import { sizeInWords } from "./sizes.ts";
import { dropUpload, startUpload, type Upload, uploadsOf } from "./uploads.ts";

/** What will go with the next message. */
export function Tray({
  conversationId,
  seesPictures,
}: {
  conversationId: string;
  seesPictures?: boolean;
}): VNode {
  const { attachments = [] } = messageDraft(conversationId);
  const remove = (id: string): void =>
    editMessageDraft(conversationId, { attachments: attachments.filter((each) => each.id !== id) });

  return (
    <ul class="group tray" aria-label="Attachments">
      {attachments.map(({ id, name, mimeType, size, unreadable }) => {
        const isPicture = mimeType.startsWith("image/");
        const cause =
          seesPictures === false ? "This agent takes no pictures." : unreadable && "Use a JPEG or PNG.";
        return (
          <Entry key={id} name={name} onRemove={() => remove(id)}>
            {isPicture && !unreadable && <img src={fileUrls.upload(conversationId, id)} alt="" />}
            <RowText title={name}>
              {isPicture && cause ? (
                <span class="warning" role="alert">
                  The model will not see this. {cause}
                </span>
              ) : (
                sizeInWords(size)
              )}
            </RowText>
          </Entry>
        );
      })}
      {uploadsOf(conversationId).map((upload) => (
        <Uploading key={upload.id} upload={upload} />
      ))}
    </ul>
  );
}

function Uploading({ upload }: { upload: Upload }): VNode {
  const { file, progress, refusal, unstored } = upload;
  const isUnderWay = progress.value !== undefined;
  const kept = unstored.value
    ? "Keep this page open: the device has no room for it."
    : "It is kept on this device.";
  return (
    <Entry name={file.name} onRemove={() => dropUpload(upload)}>
      <RowText title={file.name}>
        {isUnderWay ? (
          <progress value={progress.value} aria-label={`Uploading ${file.name}`} />
        ) : (
          <span class={refusal.value ? "urgent" : "warning"} role="alert">
            {refusal.value ?? `Not uploaded yet. ${kept}`}
          </span>
        )}
      </RowText>
      {!isUnderWay && (
        <button type="button" class="button plain" onClick={() => startUpload(upload)}>
          Retry
        </button>
      )}
    </Entry>
  );
}

function Entry({
  name,
  onRemove,
  children,
}: {
  name: string;
  onRemove(): void;
  children: ComponentChildren;
}): VNode {
  return (
    <li class="row">
      {children}
      <button type="button" class="icon-button muted" aria-label={`Remove ${name}`} onClick={onRemove}>
        <Icon name="close" />
      </button>
    </li>
  );
}
