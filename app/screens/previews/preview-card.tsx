import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { type Preview, reachInWords, targetInWords } from "../../../shared/features/previews.ts";
import { useRelay } from "../../relay/relay.ts";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { lazy } from "../../ui/lazy.tsx";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { formatTime } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";
import type { ItemProps } from "../conversation/items.tsx";
import { closePreview, usePreviews } from "./publishing.ts";

const QrCode = lazy(async () => (await import("../../ui/qr-code.tsx")).QrCode);

export function PreviewCard({
  preview,
  children,
}: {
  preview: Preview;
  children?: ComponentChildren;
}): VNode {
  const relay = useRelay();
  const { label, link, online, expiresAt } = preview;
  const [scanning, setScanning] = useState(false);
  const closing = useAction();
  const target = targetInWords(preview);

  return (
    <section class="preview" aria-label={`Preview: ${label}`}>
      <div class="preview-title">
        <RowText title={label}>{target !== label && target}</RowText>
        <span class={online ? "tag" : "tag warning"} role="status">
          {online ? "Online" : "Offline"}
        </span>
      </div>
      <small>
        {link
          ? `${reachInWords[link.reach]}, with no sign-in.`
          : "It has no link: previews are off, or have no address to spare."}
        {expiresAt && ` Closes at ${formatTime(expiresAt)}.`} {children}
      </small>
      <Problem>{closing.problem}</Problem>
      <div class="preview-actions">
        {link && (
          <>
            <a class="button primary" href={link.url} target="_blank" rel="noreferrer">
              Open
            </a>
            <CopyButton text={() => link.url} />
            <button
              type="button"
              class="button plain"
              aria-haspopup="dialog"
              onClick={() => setScanning(true)}
            >
              QR code
            </button>
          </>
        )}
        <button
          type="button"
          class="button plain urgent"
          disabled={closing.busy}
          onClick={() => closing.run(() => closePreview(relay, preview))}
        >
          Close
        </button>
      </div>
      {scanning && link && (
        <Sheet title={label} onClose={() => setScanning(false)}>
          <div class="invitation">
            <QrCode text={link.url} label="QR code of the preview's link" />
            <code>{link.url}</code>
          </div>
        </Sheet>
      )}
    </section>
  );
}

/** The transcript holds only the preview's id. Its link and its state are fetched. */
export function PreviewItem({ item, conversationId }: ItemProps<"preview">): VNode {
  const relay = useRelay();
  const { value, problem } = usePreviews(conversationId);
  const preview = value?.previews.find(({ id }) => id === item.previewId);
  if (!preview) {
    const state = value ? " is closed" : problem && ": its link shows when the relay can be reached";
    return (
      <p class="notice notice-info">
        Preview “{item.text}”{state}
      </p>
    );
  }
  return (
    <PreviewCard preview={preview}>
      {(preview.link?.reach ?? "machine") === "machine" && (
        <a href={relay.link("/settings/previews")}>Set up for a phone</a>
      )}
    </PreviewCard>
  );
}
