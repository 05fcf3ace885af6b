import { dirname } from "node:path";
import * as z from "zod";
import { commandId } from "../../../shared/http/command-fields.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { sniff } from "../../platform/files/media-type.ts";
import { sendFile } from "../../platform/files/send-file.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { Store } from "../../platform/store/store.ts";
import { findFile, findMedia, viewFile } from "./files.ts";
import { createUploads } from "./uploads.ts";

export interface WorkspaceOptions {
  store: Store;
  home: Home;
  conversations: Conversations;
}

const SWEEP_EVERY_MS = 24 * 3600 * 1000;

const path = z.string().min(1).max(limits.pathCharacters);

export function createWorkspace({ store, home, conversations }: WorkspaceOptions) {
  const uploads = createUploads(store, home);
  const sweep = logged("removing old uploads", uploads.sweep);
  sweep();
  setInterval(sweep, SWEEP_EVERY_MS).unref();

  conversations.on.attach(uploads.claim);
  conversations.on.copyAttachment(uploads.copy);

  const boundsOf = (id: string): Bounds => ({ folder: conversations.folderOf(id), home: home.root });

  const routes = createRoutes("Files")
    .get(
      "/api/conversations/:id/paths",
      async ({ params, query }) => {
        const { findPaths } = await import("./find-paths.ts");
        return { paths: await findPaths(conversations.folderOf(params.id), query.q ?? "") };
      },
      {
        access: "owner",
        query: z.object({ q: path.optional() }),
        summary: "`{paths}`: the folder's files whose path holds `q`, best first, for completion.",
      },
    )
    .get("/api/conversations/:id/file", ({ params, query }) => viewFile(boundsOf(params.id), query.path), {
      access: "owner",
      query: z.object({ path }),
      summary:
        "`{path, size, kind}`, and for text `lines` and `truncated`. `path` is absolute, or relative to the folder.",
    })
    .get(
      "/api/conversations/:id/file/content",
      async ({ params, query, request }) => {
        const file = findFile(boundsOf(params.id), query.path);
        return sendFile(request, file, await sniff(file));
      },
      { access: "owner", query: z.object({ path }), summary: "The bytes of a file." },
    )
    .get(
      "/api/conversations/:id/media",
      async ({ params, query, request }) => {
        const media = await findMedia(conversations.read.item(params.id, query.itemId), query.path);
        return sendFile(request, media.path, media.type);
      },
      {
        access: "owner",
        query: z.object({ path, itemId: z.string() }),
        summary: "The bytes of a picture, sound or video that this item names.",
      },
    )
    .put(
      "/api/conversations/:id/uploads/:uploadId",
      ({ params, query, request }) =>
        uploads.receive(conversations.get(params.id).id, params.uploadId, query.name, request),
      {
        access: "owner",
        params: z.object({ id: z.string(), uploadId: commandId }),
        query: z.object({ name: path }),
        summary:
          "Stores the body as an attachment, under a UUID that you make. Returns `{id, name, mimeType, size}`.",
      },
    )
    .get(
      "/api/conversations/:id/uploads/:uploadId",
      async ({ params, request }) => {
        const stored = uploads.find(params.id, params.uploadId).path;
        // The agent was given the path, and may have moved the file or put a link in its place.
        const file = findFile({ folder: dirname(stored), home: home.root }, stored);
        return sendFile(request, file, await sniff(file));
      },
      { access: "owner", summary: "The bytes of an attachment." },
    );
  return { routes };
}
