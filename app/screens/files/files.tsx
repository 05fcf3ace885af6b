import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { QUERY_CHARACTERS } from "../../../shared/conversations/listing.ts";
import { Form, verbatim } from "../../ui/form.tsx";
import { Header } from "../../ui/header.tsx";
import { filesScreenUrl, lineInQuery } from "../../ui/markdown/file-mentions.ts";
import { rememberScroll } from "../../ui/remember-scroll.ts";
import { OpenQuestions } from "../../ui/screen.tsx";
import { Found } from "./found.tsx";
import { Tree } from "./tree.tsx";

const TYPING_PAUSE_MS = 250;

const scrollRef = rememberScroll();

/** A conversation's folder as a tree, or what a search finds in it. */
export function FilesScreen({ id }: { id: string }): VNode {
  const { query, route } = useLocation();
  const q = query.q ?? "";
  const line = lineInQuery(query);
  const [typed, setTyped] = useState(q);

  useEffect(() => {
    if (typed === q) return;
    const timer = setTimeout(show, TYPING_PAUSE_MS, filesScreenUrl(id, typed));
    return () => clearTimeout(timer);
  }, [typed, q]);

  function show(url: string): void {
    route(url, true);
    document.querySelector("main .scroller")?.scrollTo(0, 0);
  }

  return (
    <>
      <Header title="Files" parent={`/c/${id}`}>
        <OpenQuestions />
      </Header>
      <div class="scroller" ref={scrollRef}>
        <div class="page">
          {q.trim() ? (
            <Found
              conversationId={id}
              q={q.trim()}
              line={line}
              showsAllNames={"all" in query}
              onAllNames={() => route(`${filesScreenUrl(id, q, line)}&all`, true)}
            />
          ) : (
            <Tree conversationId={id} />
          )}
        </div>
      </div>
      <search class="dock">
        <Form onSubmit={() => document.querySelector<HTMLElement>("search input")?.blur()}>
          <input
            {...verbatim}
            type="search"
            aria-label="Find in files"
            placeholder="Find a name or a text"
            maxLength={QUERY_CHARACTERS}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </Form>
      </search>
    </>
  );
}
