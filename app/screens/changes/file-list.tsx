// A list of changed files, each of which opens in place.

import type { ComponentChildren, VNode } from "preact";
import type { ChangedFile, Changes, RepositoryChanges } from "../../../shared/features/changes.ts";
import { count } from "../../../shared/text/count.ts";
import type { Drafts } from "../../relay/drafts.ts";
import { recall } from "../../relay/kept.ts";
import { useRelay } from "../../relay/relay.ts";
import { Counts } from "../../ui/counts.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, type Resource } from "../../ui/resource.tsx";
import { useLatest } from "../../ui/use-latest.ts";
import { useFilesRevision } from "./following.ts";
import { isPicture, keyOf, Patch, type Source } from "./patch.tsx";
import { useRemembered } from "./place.ts";

const STATUSES = { added: "New", deleted: "Deleted", renamed: "Renamed", modified: undefined };
/** The digests of the diffs that were ticked on this device, in any conversation. The oldest are dropped. */
const VIEWED_DRAFT = "viewed";
const KEPT_TICKS = 3000;

type Listed = Pick<RepositoryChanges, "files" | "omitted">;

/** A source's changes, or those `under` one folder, kept up to date. They are also fetched when `refreshOn` changes. */
export function useChanges(
  source: Source,
  { under, refreshOn }: { under?: string; refreshOn?: unknown } = {},
): Resource<Changes> {
  const relay = useRelay();
  const { conversationId: id, query } = source;
  const revision = useFilesRevision(id);
  return useLatest(
    () => relay.call("GET /api/conversations/:id/changes", { params: { id }, query: { ...query, under } }),
    `changes ${keyOf(source, under)}`,
    query.commit ?? `${revision} ${refreshOn}`,
  );
}

/** With no more files than `opensUpTo`, each diff is open from the start. */
export function FileList({
  source,
  files,
  omitted,
  opensUpTo = 0,
}: Listed & { source: Source; opensUpTo?: number }): VNode {
  const viewed = viewedOn(useRelay().drafts);
  return (
    <>
      {files.map((file) => (
        <FileEntry
          key={file.path}
          source={source}
          file={file}
          isViewed={viewed.has(file.digest)}
          mayStartOpen={files.length <= opensUpTo}
        />
      ))}
      {omitted > 0 && <p class="row muted">And {count(omitted, "more file")}, too many to list</p>}
    </>
  );
}

/** The files of a commit or of a large folder, which are fetched when that is opened. */
export function NestedFiles({
  source,
  under,
  opensUpTo,
}: {
  source: Source;
  under?: string;
  opensUpTo?: number;
}): VNode {
  const changes = useChanges(source, { under });
  return (
    <div class="nested-files">
      <Fetched from={changes}>
        {(value) =>
          value.repository && value.files.length > 0 ? (
            <FileList source={source} {...value} opensUpTo={opensUpTo} />
          ) : (
            <p class="row muted">No file in this conversation's folder was changed.</p>
          )
        }
      </Fetched>
    </div>
  );
}

interface EntryProps {
  source: Source;
  file: ChangedFile;
  isViewed: boolean;
  mayStartOpen: boolean;
}

function FileEntry({ source, file, isViewed, mayStartOpen }: EntryProps): VNode {
  const relay = useRelay();
  const { drafts } = relay;
  const { path, oldPath, status, opaque, digest } = file;
  const place = keyOf(source, path);
  const wasOpen = oldPath ? recall<boolean>(relay, `open ${keyOf(source, oldPath)}`) : undefined;
  const [isOpen, setIsOpen] = useRemembered(
    `open ${place}`,
    wasOpen ?? (mayStartOpen && !isViewed && opaque !== "folder"),
  );
  const name = folderName(path);
  const facts = [oldPath ? `Renamed from ${oldPath}` : STATUSES[status], path.slice(0, -name.length)];

  function tick(isTicked: boolean): void {
    const others = [...viewedOn(drafts)].filter((each) => each !== digest);
    drafts.write(VIEWED_DRAFT, isTicked ? [...others, digest].slice(-KEPT_TICKS) : others);
    if (isTicked) setIsOpen(false);
  }

  return (
    <div class="changed-file" data-place={place}>
      <div class={opaque === "folder" ? "file-heading" : "file-heading sticks"}>
        <Opener isOpen={isOpen} onChange={setIsOpen}>
          <RowText title={opaque === "folder" ? `${name}/` : name}>
            {facts.filter(Boolean).join(" · ")}
          </RowText>
          {opaque ? <small>{kindOf(file)}</small> : <Counts {...file} />}
        </Opener>
        {digest && (
          <label class="viewed" title="Viewed">
            <input
              type="checkbox"
              aria-label={`Viewed ${path}`}
              checked={isViewed}
              onChange={(event) => tick(event.currentTarget.checked)}
            />
          </label>
        )}
      </div>
      {isOpen &&
        (opaque === "folder" ? (
          <NestedFiles source={source} under={path} />
        ) : (
          <Patch source={source} file={file} />
        ))}
    </div>
  );
}

export function Opener({
  isOpen,
  onChange,
  children,
}: {
  isOpen: boolean;
  onChange(isOpen: boolean): void;
  children: ComponentChildren;
}): VNode {
  return (
    <button type="button" class="row opener" aria-expanded={isOpen} onClick={() => onChange(!isOpen)}>
      <Icon name={isOpen ? "down" : "next"} />
      {children}
    </button>
  );
}

function kindOf(file: ChangedFile): string | undefined {
  if (file.files) return count(file.files, "file");
  return isPicture(file) ? "picture" : file.opaque;
}

function viewedOn(drafts: Drafts): Set<string | undefined> {
  return new Set(drafts.read<string[]>(VIEWED_DRAFT));
}

/** How many files and lines have changed in all, and how many files have been viewed. A large folder counts apart. */
export function Totals({ files, omitted }: Listed): VNode {
  const viewed = viewedOn(useRelay().drafts);
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  const folders = files.filter(({ opaque }) => opaque === "folder").length;
  const others = files.length - folders + omitted;
  const ticks = files.filter(({ digest }) => viewed.has(digest)).length;
  return (
    <>
      {[others > 0 && count(others, "file"), folders > 0 && count(folders, "folder")]
        .filter(Boolean)
        .join(", ")}{" "}
      <Counts added={total("added")} removed={total("removed")} />
      {ticks > 0 && ` · ${ticks} viewed`}
    </>
  );
}
