import { dirname } from "node:path";
import * as z from "zod";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Home } from "../../platform/config/home.ts";
import { logged } from "../../platform/config/log.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { commandId, parseInput } from "../../platform/http/input.ts";
import { type Route, rawRoute, route } from "../../platform/http/route.ts";
import type { Store } from "../../platform/store/store.ts";
import { findFile, findMedia, viewFile } from "./files.ts";
import { sniff } from "./media-type.ts";
import { sendFile } from "./send-file.ts";
import { createUploads, type StoredUpload } from "./uploads.ts";

export interface WorkspaceOptions {
  store: Store;
  home: Home;
  conversations: {
    find(id: string): Conversation | undefined;
    item(conversationId: string, itemId: string): Item | undefined;
  };
}

export interface Workspace {
  routes: Route[];
  /** Keeps uploads for a message, inside its transaction. Throws a Refusal for an id that is not this conversation's. */
  claimAttachments(conversationId: string, ids: string[]): StoredUpload[];
}

const SWEEP_EVERY_MS = 24 * 3600 * 1000;

const path = z.string().min(1).max(limits.pathCharacters);

export function createWorkspace({ store, home, conversations }: WorkspaceOptions): Workspace {
  const uploads = createUploads(store, home);
  const sweep = logged("removing old uploads", uploads.sweep);
  sweep();
  setInterval(sweep, SWEEP_EVERY_MS).unref();

  function mustFind(id: string): Conversation {
    const conversation = conversations.find(id);
    if (conversation) return conversation;
    throw new Refusal("not_found", "There is no such conversation. It may have been deleted.");
  }

  const boundsOf = (id: string): Bounds => ({ folder: mustFind(id).cwd, home: home.root });

  const routes = [
    route("GET /api/conversations/:id/paths", {
      access: "owner",
      query: z.object({ q: path.optional() }),
      async handle({ params, query }) {
        const { findPaths } = await import("./find-paths.ts");
        return { paths: await findPaths(mustFind(params.id).cwd, query.q ?? "") };
      },
    }),
    route("GET /api/conversations/:id/changes", {
      access: "owner",
      async handle({ params }) {
        const { listChanges } = await import("./changes.ts");
        return listChanges(mustFind(params.id).cwd);
      },
    }),
    route("GET /api/conversations/:id/diff", {
      access: "owner",
      query: z.object({ path, oldPath: path.optional() }),
      async handle({ params, query }) {
        const { readDiff } = await import("./changes.ts");
        return readDiff(mustFind(params.id).cwd, query.path, query.oldPath);
      },
    }),
    route("GET /api/conversations/:id/file", {
      access: "owner",
      query: z.object({ path }),
      handle: ({ params, query }) => viewFile(boundsOf(params.id), query.path),
    }),
    rawRoute("GET /api/conversations/:id/file/content", "owner", async ({ params, request }) => {
      const file = findFile(boundsOf(params.id), readQuery(request, { path }).path);
      return sendFile(request, file, await sniff(file));
    }),
    rawRoute("GET /api/conversations/:id/media", "owner", async ({ params, request }) => {
      const query = readQuery(request, { path, itemId: z.string() });
      const media = await findMedia(conversations.item(params.id, query.itemId), query.path);
      return sendFile(request, media.path, media.type);
    }),
    rawRoute("PUT /api/conversations/:id/uploads/:uploadId", "owner", async ({ params, request }) => {
      const { uploadId } = parseInput(z.object({ uploadId: commandId }), params);
      const { name } = readQuery(request, { name: path });
      return Response.json(await uploads.receive(mustFind(params.id).id, uploadId, name, request));
    }),
    rawRoute("GET /api/conversations/:id/uploads/:uploadId", "owner", async ({ params, request }) => {
      const stored = uploads.find(params.id, params.uploadId).path;
      // The agent was given the path, and may have moved the file or put a link in its place.
      const file = findFile({ folder: dirname(stored), home: home.root }, stored);
      return sendFile(request, file, await sniff(file));
    }),
  ];
  return { routes, claimAttachments: uploads.claim };
}

function readQuery<Shape extends z.ZodRawShape>(request: Request, shape: Shape): z.infer<z.ZodObject<Shape>> {
  return parseInput(z.object(shape), Object.fromEntries(new URL(request.url).searchParams));
}
