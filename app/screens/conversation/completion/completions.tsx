import type { RefObject, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { AgentFacts } from "../../../../shared/agents/agent.ts";
import type { Conversation } from "../../../../shared/conversations/conversations.ts";
import { RowText } from "../../../ui/option.tsx";
import { type Suggestion, useSuggestions } from "./suggestions.ts";
import { complete, wordAt } from "./word.ts";

interface Props {
  conversation: Conversation;
  commands: AgentFacts["commands"];
  /** Holds the box that is completed. */
  within: RefObject<HTMLElement | null>;
  text: string;
  onChange(text: string): void;
}

const CARET_EVENTS = ["input", "keyup", "click"];

/** Suggestions for the word at the caret. A tap or Tab takes one; so does Enter once an arrow has picked it. */
export function Completions({ conversation, commands, within, text, onChange }: Props): VNode | null {
  const listId = useId();
  const [caret, setCaret] = useState(0);
  const [dismissedFor, setDismissedFor] = useState<string>();
  const [picked, setPicked] = useState<string>();
  const list = useRef<HTMLDivElement>(null);
  const word = text === dismissedFor ? undefined : wordAt(text, Math.min(caret, text.length));
  const suggestions = useSuggestions(word, conversation, commands);
  const index = suggestions.findIndex(({ name }) => name === picked);

  function take({ name }: Suggestion): void {
    const box = within.current?.querySelector("textarea");
    if (!word || !box) return;
    const result = complete(text, word, name);
    box.value = result.text;
    box.setSelectionRange(result.caret, result.caret);
    setCaret(result.caret);
    setPicked(undefined);
    onChange(result.text);
  }

  /** True if the key was for the list. */
  function obey({ key, shiftKey, isComposing }: KeyboardEvent): boolean {
    const [first] = suggestions;
    const chosen = suggestions[index];
    if (!first || shiftKey || isComposing) return false;
    if (key === "ArrowDown") setPicked((suggestions[index + 1] ?? first).name);
    else if (key === "ArrowUp") setPicked(suggestions.at(Math.max(index, 0) - 1)?.name);
    else if (key === "Escape") setDismissedFor(text);
    else if (key === "Tab" || (key === "Enter" && chosen)) take(chosen ?? first);
    else return false;
    return true;
  }

  useLayoutEffect(() => {
    const box = within.current?.querySelector("textarea");
    if (!box) return;
    const listening = new AbortController();
    const { signal } = listening;
    for (const type of CARET_EVENTS)
      box.addEventListener(type, () => setCaret(box.selectionStart), { signal });
    const onKeyDown = (event: KeyboardEvent): void => {
      if (!obey(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    box.addEventListener("keydown", onKeyDown, { signal, capture: true });
    if (index >= 0) box.setAttribute("aria-activedescendant", `${listId}-${index}`);
    else box.removeAttribute("aria-activedescendant");
    return () => listening.abort();
  });

  useLayoutEffect(() => list.current?.children[index]?.scrollIntoView({ block: "nearest" }), [index]);

  if (!word || suggestions.length === 0) return null;
  return (
    <div ref={list} class="group completions" role="listbox" aria-label="Suggestions">
      {suggestions.map((suggestion, place) => (
        <button
          key={`${place} ${suggestion.name}`}
          id={`${listId}-${place}`}
          type="button"
          role="option"
          class="row"
          aria-selected={place === index}
          // Keeps the focus in the box, and so a phone's keyboard up.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => take(suggestion)}
        >
          <RowText title={word.sigil + suggestion.name}>{suggestion.about}</RowText>
        </button>
      ))}
    </div>
  );
}
