// What a device with a keyboard gets: a skip link, Ctrl/Cmd+K, arrows in the list, and a focus that is never lost.
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { useLocation } from "../../ui/location.ts";
import { focusScreen, keepFocus, messageBox } from "./focus.ts";
import { Jump } from "./jump.tsx";

const ROW_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function Keyboard(): VNode {
  const { path } = useLocation();
  const [isJumping, setIsJumping] = useState(false);
  const focus = useMemo(() => keepFocus(document.body), []);
  const isConversation = /^\/c\/[^/]+(\/changes|\/files?)?$/.test(path);
  // A conversation's tabs are one screen.
  const screen = isConversation ? path.split("/")[2] : path;

  useLayoutEffect(() => focus.stop, []);
  useEffect(focus.enterScreen, [screen]);
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const { key, ctrlKey, metaKey, altKey, shiftKey, defaultPrevented } = event;
      // A terminal has its own use for Ctrl+K.
      if (defaultPrevented || altKey || shiftKey) return;
      if (!(ctrlKey || metaKey)) stepThroughRows(event);
      else if (key.toLowerCase() === "k" || (event.code === "KeyK" && !/^[a-z]$/i.test(key))) {
        event.preventDefault();
        setIsJumping((open) => !open);
      }
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  function skip(event: Event): void {
    event.preventDefault();
    const box = messageBox();
    if (box) box.focus();
    else focusScreen();
  }

  return (
    <nav class="skip-links" aria-label="Shortcuts">
      {/* biome-ignore lint/a11y/useValidAnchor: following the fragment would add an entry to the history */}
      <a class="button primary" href="#main" onClick={skip}>
        {isConversation ? "Skip to the message box" : "Skip to the content"}
      </a>
      {isJumping && <Jump onClose={() => setIsJumping(false)} />}
    </nav>
  );
}

function stepThroughRows(event: KeyboardEvent): void {
  const step = ROW_STEPS[event.key];
  const row = document.querySelector<HTMLElement>("a.conversation-row:focus");
  if (!step || !row) return;
  const rows = [...(row.closest(".scroller")?.querySelectorAll<HTMLElement>("a.conversation-row") ?? [])];
  event.preventDefault();
  rows[rows.indexOf(row) + step]?.focus();
}
