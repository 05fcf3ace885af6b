import type { TargetedKeyboardEvent, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface TextBoxProps {
  label: string;
  placeholder: string;
  value: string;
  onInput(text: string): void;
  /** Called on Ctrl+Enter or Cmd+Enter. */
  onSend?(): void;
  /** Enter alone sends too, and Shift+Enter breaks the line. */
  enterSends?: boolean;
}

/** A box that grows with its text, up to the height that the style sheet allows. */
export function TextBox({ label, placeholder, value, onInput, onSend, enterSends }: TextBoxProps): VNode {
  const box = useRef<HTMLTextAreaElement>(null);

  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight + 2 * box.current.clientTop}px`;
  }, [value]);

  function onKeyDown(event: TargetedKeyboardEvent<HTMLTextAreaElement>): void {
    if (event.key !== "Enter" || event.isComposing || !onSend) return;
    if (event.ctrlKey || event.metaKey || (enterSends && !event.shiftKey)) {
      event.preventDefault();
      onSend();
    }
  }

  return (
    <textarea
      ref={box}
      class="text-box"
      rows={1}
      dir="auto"
      aria-label={label}
      placeholder={placeholder}
      value={value}
      onInput={(event) => onInput(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
