import type { TargetedEvent, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Sheet } from "../../ui/sheet.tsx";

const isHandheld = matchMedia("(pointer: coarse)");

/** While it is drawn, files pasted or dropped anywhere on the page are attached too. */
export function AttachButton({ conversationId }: { conversationId: string }): VNode {
  const relay = useRelay();
  const [choosing, setChoosing] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const camera = useRef<HTMLInputElement>(null);

  useEffect(() => acceptFiles((files) => relay.uploads.attach(conversationId, files)), [conversationId]);

  function onChange({ currentTarget: input }: TargetedEvent<HTMLInputElement>): void {
    relay.uploads.attach(conversationId, input.files ?? []);
    input.value = "";
  }

  function open(input: HTMLInputElement | null): void {
    input?.click();
    setChoosing(false);
  }

  return (
    <>
      <button
        type="button"
        class="icon-button attach"
        aria-label="Attach"
        onClick={() => (isHandheld.matches ? setChoosing(true) : open(picker.current))}
      >
        <Icon name="plus" />
      </button>
      <input ref={picker} type="file" multiple hidden onChange={onChange} />
      <input ref={camera} type="file" accept="image/*" capture="environment" hidden onChange={onChange} />
      {choosing && (
        <Sheet title="Attach" onClose={() => setChoosing(false)}>
          <div class="group">
            <button type="button" class="row" onClick={() => open(picker.current)}>
              <RowText title="Choose photos or files" />
            </button>
            <button type="button" class="row" onClick={() => open(camera.current)}>
              <RowText title="Take a photo" />
            </button>
          </div>
        </Sheet>
      )}
    </>
  );
}

/** Returns the function that ends it. */
function acceptFiles(take: (files: FileList) => void): () => void {
  const listening = new AbortController();
  const { signal } = listening;

  function receive(event: Event, data: DataTransfer | null): void {
    if (!data?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type !== "dragover") take(data.files);
  }

  function onPaste(event: ClipboardEvent): void {
    // Office programs put a picture of the copied text beside the text.
    const isRichText = ["text/plain", "text/html"].every((type) => event.clipboardData?.types.includes(type));
    if (!isRichText) receive(event, event.clipboardData);
  }

  window.addEventListener("paste", onPaste, { signal });
  window.addEventListener("dragover", (event) => receive(event, event.dataTransfer), { signal });
  window.addEventListener("drop", (event) => receive(event, event.dataTransfer), { signal });
  return () => listening.abort();
}
