// An open file in a list of changes: its diff, or its pictures.

import type { VNode } from "preact";
import {
  type ChangedFile,
  type ChangesQuery,
  type FileDiff,
  type Hunk,
  oldSpan,
} from "../../../shared/features/changes.ts";
import { fileLimits } from "../../../shared/features/files.ts";
import { mediaKindOf } from "../../../shared/features/named-media.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { folderName } from "../../ui/file-labels.ts";
import { fileScreenUrl } from "../../ui/markdown/file-mentions.ts";
import { Media } from "../../ui/media.tsx";
import { Fetched } from "../../ui/resource.tsx";
import { useLatest } from "../../ui/use-latest.ts";
import type { Discard } from "../undo/discarding.tsx";
import { Lines } from "./lines.tsx";
import { useRemembered } from "./place.ts";

/** What a list of changes compares. */
export interface Source {
  conversationId: string;
  query: ChangesQuery;
  /** Given only where the comparison is with the last commit, as that is what a discard goes back to. */
  onDiscard?: Discard;
}

/** Lines that one tap adds at each edge of a gap. */
const CONTEXT_STEP = 15;
/** Past the relay's limit, what was shown first is hidden again. */
const KEPT_RANGES = Math.floor(fileLimits.shownLines / CONTEXT_STEP);
const NOT_COMPARED: Partial<Record<NonNullable<ChangedFile["opaque"]>, string>> = {
  binary: "A binary file has no lines to compare. Text in UTF-16 counts as binary.",
  huge: "This file is too large to compare.",
  repository: "This folder is a repository of its own.",
  unrecorded: "The turn's checkpoint has no copy of this file to compare.",
};

/** Names a source, or a file in it. */
export function keyOf({ conversationId, query }: Source, path = ""): string {
  return [conversationId, query.commit ?? query.turnId ?? query.scope, path].join(" ");
}

export function isPicture({ path, opaque }: ChangedFile): boolean {
  return mediaKindOf(path) === "image" && (!opaque || opaque === "binary");
}

export function Patch({ source, file }: { source: Source; file: ChangedFile }): VNode {
  const relay = useRelay();
  const { conversationId, query, onDiscard } = source;
  const { path, oldPath, status, opaque } = file;
  const [ranges, setRanges] = useRemembered<string[]>(`context ${keyOf(source, path)}`, []);
  const context = ranges.join(" ") || undefined;
  const diff = useLatest(
    () =>
      relay.call("GET /api/conversations/:id/diff", {
        params: { id: conversationId },
        query: { ...query, path, oldPath, context },
      }),
    `diff ${keyOf(source, path)}`,
    `${file.digest} ${file.version} ${context}`,
  );
  const isFile = opaque !== "repository";
  // The lines of a turn or a commit may have moved since.
  const isOfNow = !query.commit && query.scope !== "turn";

  function between(value: FileDiff, index: number): VNode | undefined {
    const hunk = value.hunks[index];
    const gap = gapAbove(value, index);
    const onDiscardHunk =
      onDiscard && hunk && isDiscardable(value, hunk) && (() => onDiscard(value, hunk.range));
    if (!gap && !onDiscardHunk) return undefined;
    return (
      <p key={`above ${hunk?.range.oldStart}`} class="hunk-heading">
        {gap && (
          <button
            type="button"
            class="more-context"
            onClick={() => setRanges([...ranges, ...gap.edges].slice(-KEPT_RANGES))}
          >
            <b>↕ {count(gap.lines, "more line")}</b> {hunk?.heading}
          </button>
        )}
        {onDiscardHunk && (
          <button type="button" class="button plain" onClick={onDiscardHunk}>
            Discard this change
          </button>
        )}
      </p>
    );
  }

  return (
    <Fetched from={diff}>
      {(value) => (
        <>
          {isPicture(file) && <Pictures source={source} file={file} />}
          <Lines
            conversationId={conversationId}
            path={path}
            oldPath={oldPath}
            hunks={value.hunks}
            commit={query.commit}
            between={(index) => between(value, index)}
            showsAllComments={!query.commit}
          />
          <p class="row file-actions">
            <small class="row-text">{!(isPicture(file) && opaque) && remarkOn(value)}</small>
            {onDiscard && isFile && (
              <button type="button" class="button plain" onClick={() => onDiscard(value)}>
                Discard file
              </button>
            )}
            {status !== "deleted" && isFile && (
              <a
                class="button plain"
                href={fileScreenUrl(conversationId, { path, line: isOfNow ? firstChange(value) : undefined })}
              >
                View file
              </a>
            )}
          </p>
        </>
      )}
    </Fetched>
  );
}

/** The unchanged lines that are hidden above a hunk, or below the last, and the ranges that one tap would show. */
function gapAbove(
  { hunks, oldLineCount }: FileDiff,
  index: number,
): { lines: number; edges: string[] } | undefined {
  if (oldLineCount === undefined) return undefined;
  const [above, below] = [hunks[index - 1], hunks[index]];
  const first = above ? oldSpan(above.range)[1] : 1;
  const last = below ? oldSpan(below.range)[0] - 1 : oldLineCount;
  if (last < first) return undefined;
  const edges = [
    above && `${first}-${Math.min(last, first + CONTEXT_STEP - 1)}`,
    below && `${Math.max(first, last - CONTEXT_STEP + 1)}-${last}`,
  ];
  return { lines: last - first + 1, edges: edges.filter((edge) => edge !== undefined) };
}

/** Where the first change is in the file. A new file has none that stands out. */
function firstChange({ file, hunks }: FileDiff): number | undefined {
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const at = lines.findIndex(({ kind }) => kind !== "context");
  return file.status === "added" ? undefined : lines.slice(at).find(({ kind }) => kind !== "removed")?.number;
}

/** Only one of several, and only one that is shown whole. A file that became a link has two that cannot be parted. */
function isDiscardable({ hunks, truncated, oldLineCount }: FileDiff, hunk: Hunk): boolean {
  const changed = hunks.filter(({ lines }) => lines.some(({ kind }) => kind !== "context"));
  const isCutShort = truncated && hunk === hunks.at(-1);
  return oldLineCount !== undefined && changed.length > 1 && changed.includes(hunk) && !isCutShort;
}

function Pictures({ source, file }: { source: Source; file: ChangedFile }): VNode {
  const { client, connection } = useRelay();
  const { path, oldPath, status, digest } = file;
  const sides = [status !== "added" && "Before", status !== "deleted" && "After"].filter(
    (side) => side !== false,
  );
  function urlOf(side: string): string {
    // The digest gives a new picture a new address.
    const fields = Object.entries({ ...source.query, path, oldPath, side: side.toLowerCase(), digest });
    const query = new URLSearchParams(fields.flatMap(([name, value]) => (value ? [[name, value]] : [])));
    return client.url(`/api/conversations/${source.conversationId}/diff/picture?${query}`);
  }
  return (
    <div class="pictures">
      {sides.map((side) => (
        <figure key={side}>
          <figcaption>{side}</figcaption>
          <Media kind="image" url={urlOf(side)} label={`${side}: ${path}`} fileName={folderName(path)}>
            <small>
              {connection.value === "live" ? "It cannot be shown as a picture." : "It needs a connection."}
            </small>
          </Media>
        </figure>
      ))}
    </div>
  );
}

function remarkOn({ file, hunks, truncated }: FileDiff): string | undefined {
  if (file.opaque) return NOT_COMPARED[file.opaque];
  if (truncated) return "The rest is too long to show here.";
  if (hunks.length > 0) return undefined;
  if (file.status === "modified") return "Only its permissions have changed.";
  return file.status === "renamed" ? "Its content is the same." : "An empty file.";
}
