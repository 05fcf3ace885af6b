import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { Hunk } from "../../../shared/features/changes.ts";
import { type FileView, fileUrls } from "../../../shared/features/files.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty } from "../../ui/feedback.tsx";
import { folderName, sizeInWords } from "../../ui/file-labels.ts";
import { Media } from "../../ui/media.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { Lines } from "../changes/lines.tsx";
import { draftReminder } from "../changes/quoting.tsx";

/** One file of a conversation's folder, read-only. */
export function FileScreen({ id }: { id: string }): VNode {
  const relay = useRelay();
  const { path = "", line } = useLocation().query;
  const file = useResource(
    () => relay.call("GET /api/conversations/:id/file", { params: { id }, query: { path } }),
    {
      key: `${id} ${path}`,
    },
  );
  return (
    <Screen title={folderName(path)} parent={`/c/${id}`} dock={draftReminder(relay, id)}>
      <Fetched from={file}>
        {(view) => (
          <>
            <div class="changes-summary">
              <small class="row-text">
                {view.path} · {sizeInWords(view.size)}
              </small>
              <a class="button plain" href={relay.client.url(fileUrls.content(id, path))} download>
                Download
              </a>
            </div>
            <Content conversationId={id} view={view} marked={Number(line)} />
          </>
        )}
      </Fetched>
    </Screen>
  );
}

function Content({
  conversationId,
  view,
  marked,
}: {
  conversationId: string;
  view: FileView;
  marked: number;
}): VNode {
  const relay = useRelay();
  const hunks = useMemo(() => (view.kind === "text" ? [asHunk(view.lines)] : []), [view]);
  if (view.size === 0) return <Empty title="This file is empty" />;
  if (view.kind === "text") {
    return (
      <>
        <div class="group changed-files">
          <Lines conversationId={conversationId} path={view.path} hunks={hunks} marked={marked} />
        </div>
        {view.truncated && (
          <p class="hint">The rest is too long to show here. Download the file to read it.</p>
        )}
      </>
    );
  }
  const unshown = (
    <Empty title="This file cannot be shown here">
      It may be binary, or text in UTF-16. Download it to open it with another app.
    </Empty>
  );
  if (view.kind === "binary") return unshown;
  return (
    <Media
      kind={view.kind}
      url={relay.client.url(fileUrls.content(conversationId, view.path))}
      label={view.path}
    >
      {unshown}
    </Media>
  );
}

function asHunk(lines: string[]): Hunk {
  return {
    range: { oldStart: 1, oldLines: lines.length, newStart: 1, newLines: lines.length },
    heading: "",
    lines: lines.map((text, index) => ({ kind: "context", number: index + 1, text, ending: "lf" })),
  };
}
