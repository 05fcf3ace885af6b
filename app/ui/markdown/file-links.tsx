// What Markdown draws for the paths in a reply. Outside a reply, as on a card, they stay text.

import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { fileUrls } from "../../../shared/features/files.ts";
import { mediaKindOf } from "../../../shared/features/named-media.ts";
import { useRelay } from "../../relay/relay.ts";
import { folderName } from "../file-labels.ts";
import { Media } from "../media.tsx";
import { fileScreenUrl, locationInFolder } from "./file-mentions.ts";

export const ReplyContext = createContext<
  { conversationId: string; itemId: string; folder: string } | undefined
>(undefined);

interface PathProps {
  path: string;
  children?: ComponentChildren;
}

/** Opens a file read-only, if it is inside the conversation's folder. */
export function FileLink({ path, children }: PathProps): VNode {
  const reply = useContext(ReplyContext);
  const target = reply && locationInFolder(path, reply.folder);
  if (!target) return <>{children}</>;
  return <a href={fileScreenUrl(reply.conversationId, target)}>{children}</a>;
}

/** `children` are drawn instead if the file cannot be shown. */
export function ReplyMedia({ path, label, children }: PathProps & { label?: string }): VNode {
  const relay = useRelay();
  const reply = useContext(ReplyContext);
  const kind = mediaKindOf(path);
  if (!reply || !kind) return <>{children}</>;
  const { conversationId, itemId } = reply;
  const url = path.startsWith("/")
    ? relay.client.url(fileUrls.media(conversationId, itemId, path))
    : relay.client.url(fileUrls.content(conversationId, path));
  return (
    <Media kind={kind} url={url} label={label || folderName(path)}>
      {children}
    </Media>
  );
}
