import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { verbatim } from "../../ui/form.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { folderName } from "../../ui/words.ts";

const RECENT_SHOWN = 4;

interface Props {
  path: string;
  recent: string[];
  onChange(path: string): void;
}

export function FolderPicker({ path, recent, onChange }: Props): VNode {
  const [browsing, setBrowsing] = useState(false);

  function choose(chosen: string): void {
    onChange(chosen);
    setBrowsing(false);
  }

  return (
    <>
      <div class="inline">
        <input
          {...verbatim}
          aria-label="Folder"
          placeholder="~/projects/app"
          value={path}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
        <button type="button" class="button" onClick={() => setBrowsing(true)}>
          Browse
        </button>
      </div>
      <ul class="group" aria-label="Recent folders">
        {recent.slice(0, RECENT_SHOWN).map((folder) => (
          <li key={folder}>
            <button type="button" class="row" aria-pressed={folder === path} onClick={() => onChange(folder)}>
              <Icon name="folder" />
              <RowText title={folderName(folder)}>{folder}</RowText>
              {folder === path && <Icon name="check" />}
            </button>
          </li>
        ))}
      </ul>
      {browsing && (
        <Sheet title="Choose a folder" onClose={() => setBrowsing(false)}>
          <Browser from={path} onChoose={choose} />
        </Sheet>
      )}
    </>
  );
}

function Browser({ from, onChoose }: { from: string; onChoose(path: string): void }): VNode {
  const relay = useRelay();
  const [path, setPath] = useState(from);
  const listing = useResource(() => relay.call("GET /api/folders", { query: { path } }), { key: path });
  return (
    <>
      <Fetched from={listing}>
        {({ path: here, parent, folders }) => (
          <>
            <p class="hint">
              <code>{here}</code>
            </p>
            <div key={here} class="group folders">
              {parent && (
                <button type="button" class="row" onClick={() => setPath(parent)}>
                  <Icon name="up" />
                  <RowText title="Up one level" />
                </button>
              )}
              {folders.map((folder) => (
                <button key={folder.path} type="button" class="row" onClick={() => setPath(folder.path)}>
                  <Icon name="folder" />
                  <RowText title={folder.name} />
                  <Icon name="next" />
                </button>
              ))}
              {folders.length === 0 && <p class="row muted">No folders in here</p>}
            </div>
            <button type="button" class="button primary" onClick={() => onChoose(here)}>
              Use this folder
            </button>
          </>
        )}
      </Fetched>
      {listing.problem && !listing.value && (
        <button type="button" class="button" onClick={() => setPath("~")}>
          Start from the home folder
        </button>
      )}
    </>
  );
}
