import type { VNode } from "preact";
import { type ContentMatches, fileLimits } from "../../../shared/features/files.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { folderName } from "../../ui/file-labels.ts";
import { fileScreenUrl } from "../../ui/markdown/file-mentions.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched } from "../../ui/resource.tsx";
import { useListing } from "./use-listing.ts";

/** More would push the contents off the screen. */
const FIRST_NAMES = 5;

interface FoundProps {
  conversationId: string;
  q: string;
  /** Where a file that is found by its name opens. */
  line?: number;
  showsAllNames: boolean;
  onAllNames(): void;
}

/** The files whose name holds a text, and those whose contents do. */
export function Found({ conversationId: id, q, line, showsAllNames, onAllNames }: FoundProps): VNode {
  const relay = useRelay();
  const names = useListing(id, `names ${q}`, () =>
    relay.call("GET /api/conversations/:id/paths", {
      params: { id },
      query: { q, limit: fileLimits.foundNames },
    }),
  );
  const contents = useListing(id, `contents ${q}`, () =>
    relay.call("GET /api/conversations/:id/grep", { params: { id }, query: { q } }),
  );
  return (
    <>
      <h2 class="caption">Names</h2>
      <Fetched from={names}>
        {({ paths }) => (
          <>
            <div class="group">
              {paths.slice(0, showsAllNames ? undefined : FIRST_NAMES).map((path) => (
                <FileRow key={path} conversationId={id} path={path} line={line} />
              ))}
            </div>
            {paths.length === 0 && <p class="hint">No file has such a name.</p>}
            {!showsAllNames && paths.length > FIRST_NAMES && (
              <button type="button" class="button plain" onClick={onAllNames}>
                Show more names
              </button>
            )}
            {showsAllNames && paths.length === fileLimits.foundNames && <FirstOnly amount={paths.length} />}
          </>
        )}
      </Fetched>
      <h2 class="caption">Contents</h2>
      <Fetched from={contents}>{(matches) => <Matches conversationId={id} {...matches} />}</Fetched>
    </>
  );
}

function Matches({ conversationId, files, truncated }: ContentMatches & { conversationId: string }): VNode {
  if (files.length === 0) return <p class="hint">No file holds this text. Ignored files are not searched.</p>;
  return (
    <>
      {files.map(({ path, lines, omitted }) => (
        <div key={path} class="group matches">
          <FileRow conversationId={conversationId} path={path} />
          {lines.map(({ number, before, match, after }) => (
            <a
              key={number}
              class="row match"
              href={fileScreenUrl(conversationId, { path: `./${path}`, line: number })}
            >
              <small>{number}</small>{" "}
              <code>
                {before}
                <mark>{match}</mark>
                {after}
              </code>
            </a>
          ))}
          {omitted > 0 && <p class="row muted">And {count(omitted, "more line")}.</p>}
        </div>
      ))}
      {truncated && <FirstOnly amount={files.length} />}
    </>
  );
}

function FileRow({
  conversationId,
  path,
  line,
}: {
  conversationId: string;
  path: string;
  line?: number;
}): VNode {
  const name = folderName(path);
  return (
    <a class="row" href={fileScreenUrl(conversationId, { path: `./${path}`, line })}>
      <RowText title={name}>{path.slice(0, -name.length)}</RowText>
    </a>
  );
}

function FirstOnly({ amount }: { amount: number }): VNode {
  return <p class="hint">These are the first {amount} files. Type more to find others.</p>;
}
