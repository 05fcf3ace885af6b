import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { count } from "../../../shared/text/count.ts";
import { perRelay, useRelay } from "../../relay/relay.ts";
import { Icon } from "../../ui/icon.tsx";
import { fileScreenUrl } from "../../ui/markdown/file-mentions.ts";
import { toggled } from "../../ui/option.tsx";
import { Fetched } from "../../ui/resource.tsx";
import { useListing } from "./use-listing.ts";

/** Each is a conversation's id and a path. */
const openFolders = perRelay(() => signal<string[]>([]));

interface FolderProps {
  conversationId: string;
  /** Begins with `./` and ends in a slash. */
  path: string;
}

export function Tree({ conversationId }: { conversationId: string }): VNode {
  return (
    <div class="group tree">
      <Entries conversationId={conversationId} path="./" />
    </div>
  );
}

function Entries({ conversationId: id, path }: FolderProps): VNode {
  const relay = useRelay();
  const contents = useListing(id, path, () =>
    relay.call("GET /api/conversations/:id/folder", { params: { id }, query: { path } }),
  );
  return (
    <Fetched from={contents}>
      {({ entries, omitted }) => (
        <ul>
          {entries.map(({ name, isFolder }) => (
            <li key={name}>
              {isFolder ? (
                <Folder conversationId={id} path={`${path}${name}/`} name={name} />
              ) : (
                <a class="row" href={fileScreenUrl(id, { path: path + name })}>
                  {name}
                </a>
              )}
            </li>
          ))}
          {entries.length === 0 && <li class="row muted">This folder is empty.</li>}
          {omitted > 0 && <li class="row muted">And {count(omitted, "more file")}. Find one by its name.</li>}
        </ul>
      )}
    </Fetched>
  );
}

function Folder({ conversationId, path, name }: FolderProps & { name: string }): VNode {
  const open = openFolders(useRelay());
  const key = `${conversationId} ${path}`;
  const isOpen = open.value.includes(key);
  function toggle(): void {
    open.value = toggled(open.value, key, !isOpen);
  }
  return (
    <>
      <button type="button" class="row" aria-expanded={isOpen} onClick={toggle}>
        <Icon name={isOpen ? "down" : "next"} />
        <span class="row-title">{name}</span>
      </button>
      {isOpen && <Entries conversationId={conversationId} path={path} />}
    </>
  );
}
