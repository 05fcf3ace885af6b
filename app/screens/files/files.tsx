import type { VNode } from "preact";
import { useLocation } from "preact-iso";
import { Header } from "../../ui/header.tsx";
import { filesScreenUrl, lineInQuery } from "../../ui/markdown/file-mentions.ts";
import { rememberScroll } from "../../ui/remember-scroll.ts";
import { OpenQuestions } from "../../ui/screen.tsx";
import { SearchDock } from "../../ui/search-dock.tsx";
import { Found } from "./found.tsx";
import { Tree } from "./tree.tsx";

const scrollRef = rememberScroll();

/** A conversation's folder as a tree, or what a search finds in it. */
export function FilesScreen({ id }: { id: string }): VNode {
  const { query, route } = useLocation();
  const q = query.q ?? "";
  const line = lineInQuery(query);

  function search(typed: string): void {
    route(filesScreenUrl(id, typed), true);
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
      <SearchDock label="Find in files" placeholder="Find a name or a text" q={q} onSearch={search} />
    </>
  );
}
