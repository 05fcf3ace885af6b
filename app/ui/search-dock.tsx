import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { QUERY_CHARACTERS } from "../../shared/conversations/listing.ts";
import { Form, verbatim } from "./form.tsx";

const TYPING_PAUSE_MS = 200;

interface SearchDockProps {
  label: string;
  placeholder: string;
  /** What the screen is searching for now. */
  q: string;
  takesFocus?: boolean;
  /** Called when the typing pauses. */
  onSearch(typed: string): void;
}

/** A search box at the bottom of a screen. Enter only puts the keyboard away. */
export function SearchDock({ label, placeholder, q, takesFocus, onSearch }: SearchDockProps): VNode {
  const [typed, setTyped] = useState(q);
  const field = useRef<HTMLInputElement>(null);

  useLayoutEffect(() => {
    verbatim.ref(field.current);
    if (takesFocus) field.current?.focus();
  }, []);

  useEffect(() => {
    if (typed === q) return;
    const timer = setTimeout(onSearch, TYPING_PAUSE_MS, typed);
    return () => clearTimeout(timer);
  }, [typed, q]);

  return (
    <search class="dock">
      <Form onSubmit={() => field.current?.blur()}>
        <input
          {...verbatim}
          ref={field}
          type="search"
          aria-label={label}
          placeholder={placeholder}
          maxLength={QUERY_CHARACTERS}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Form>
    </search>
  );
}
