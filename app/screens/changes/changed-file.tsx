import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, ChangeScope, FileDiff } from "../../../shared/features/changes.ts";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { fileScreenUrl } from "../../ui/markdown/file-mentions.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import type { Discard } from "../undo/discarding.tsx";
import { Lines } from "./lines.tsx";

const STATUSES = { added: "New", deleted: "Deleted", renamed: "Renamed", modified: undefined };
const NOT_COMPARED = {
  binary: "A binary file has no lines to compare. Text in UTF-16 counts as binary.",
  huge: "This file is too large to compare.",
  repository: "This folder is a repository of its own.",
  folder: "A large folder of new files.",
};

interface FileProps {
  conversationId: string;
  file: ChangedFile;
  scope?: ChangeScope;
  onDiscard?: Discard;
}

export function ChangedFileView({
  conversationId,
  file,
  scope,
  onDiscard,
  startsOpen,
}: FileProps & { startsOpen: boolean }): VNode {
  const [open, setOpen] = useState(startsOpen);
  const { path, oldPath, status } = file;
  const name = folderName(path);
  const facts = [oldPath ? `Renamed from ${oldPath}` : STATUSES[status], path.slice(0, -name.length)];
  return (
    <details class="changed-file" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="row">
        <Icon name={open ? "down" : "next"} />
        <RowText title={name}>{facts.filter(Boolean).join(" · ")}</RowText>
        {file.opaque ? <small>{file.opaque}</small> : <Counts {...file} />}
      </summary>
      {open && <Patch conversationId={conversationId} file={file} scope={scope} onDiscard={onDiscard} />}
    </details>
  );
}

/** How many files and lines have changed in all. */
export function Totals({ files, omitted }: { files: ChangedFile[]; omitted: number }): VNode {
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  return (
    <>
      {count(files.length + omitted, "file")} <Counts added={total("added")} removed={total("removed")} />
    </>
  );
}

export function Counts({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="counts">
      {added > 0 && <ins>+{added}</ins>} {removed > 0 && <del>−{removed}</del>}
    </span>
  );
}

function Patch({ conversationId, file, scope, onDiscard }: FileProps): VNode {
  const relay = useRelay();
  const { path, oldPath } = file;
  const diff = useResource(
    () =>
      relay.call("GET /api/conversations/:id/diff", {
        params: { id: conversationId },
        query: { path, oldPath, scope },
      }),
    { key: `${conversationId} ${path}`, refreshOn: file },
  );
  const canOpen = file.status !== "deleted" && file.opaque !== "repository";
  return (
    <Fetched from={diff}>
      {(value) => (
        <>
          <Lines
            conversationId={conversationId}
            path={path}
            hunks={value.hunks}
            onDiscard={onDiscard && value.hunks.length > 1 ? (hunk) => onDiscard(value, hunk) : undefined}
          />
          <p class="row">
            <small class="row-text">{remarkOn(value)}</small>
            {onDiscard && file.opaque !== "repository" && (
              <button type="button" class="button plain" onClick={() => onDiscard(value)}>
                Discard file
              </button>
            )}
            {canOpen && (
              <a class="button plain" href={fileScreenUrl(conversationId, { path })}>
                View file
              </a>
            )}
          </p>
        </>
      )}
    </Fetched>
  );
}

function remarkOn({ file, hunks, truncated }: FileDiff): string | undefined {
  if (file.opaque) return NOT_COMPARED[file.opaque];
  if (truncated) return "The rest is too long to show here.";
  if (hunks.length > 0) return undefined;
  if (file.status === "modified") return "Only its permissions have changed.";
  return file.status === "renamed" ? "Its content is the same." : "An empty file.";
}
