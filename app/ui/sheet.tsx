import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface SheetProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal panel: at the bottom of a phone, in the middle of a desktop. It is open while it is drawn. */
export function Sheet({ title, onClose, children }: SheetProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);

  useLayoutEffect(() => {
    const element = dialog.current;
    const opener = document.activeElement;
    element?.showModal();
    element?.addEventListener("click", ({ target }) => {
      const onBackdrop = target === element;
      if (onBackdrop) element.close();
    });
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);

  return (
    <dialog ref={dialog} class="sheet" aria-label={title} onClose={onClose}>
      <div class="sheet-title">
        <h2>{title}</h2>
        <button type="button" class="icon-button" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </div>
      <div class="sheet-body">{children}</div>
    </dialog>
  );
}
