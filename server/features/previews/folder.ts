import { statSync } from "node:fs";
import { extname, join, relative } from "node:path";
import { pathOfLink } from "../../../shared/features/named-media.ts";
import { type Bounds, isInside, locate } from "../../platform/files/confine.ts";
import { type Guest, headersForBrowser } from "./headers.ts";
import { isHiddenByGit } from "./ignored.ts";
import { pages } from "./pages.ts";
import { isSecret } from "./targets.ts";

const INDEX = "index.html";

/** Serves a published folder. Bun streams the file, and answers a range by itself. */
export async function serveFolder(guest: Guest, dir: string, bounds: Bounds): Promise<Response> {
  const { request } = guest;
  if (!["GET", "HEAD"].includes(request.method) || request.headers.has("upgrade")) return pages.readOnly();
  const { pathname, search } = new URL(request.url);
  const wanted = pathOfLink(pathname);
  if (isSecret(wanted)) return pages.noFile();

  /** Checked at each request, since any part of the path may have become a link. */
  async function find(name: string): Promise<string | undefined> {
    const location = locate(bounds, join(dir, name));
    if (location.found !== "inside" || !isInside(dir, location.path)) return undefined;
    if (isSecret(relative(dir, location.path)) || !statSync(location.path).isFile()) return undefined;
    return (await isHiddenByGit(bounds.folder, dir, location.path)) ? undefined : location.path;
  }

  const index = await find(join(wanted, INDEX));
  if (index && !pathname.endsWith("/")) {
    const location = `${guest.origin}${pathname}/${search}`;
    return new Response(null, { status: 302, headers: headersForBrowser(guest, new Headers({ location })) });
  }
  const isClientRoute = extname(wanted) === "" && request.headers.get("accept")?.includes("text/html");
  const path =
    index ?? (await find(wanted)) ?? (await find(`${wanted}.html`)) ?? (isClientRoute && (await find(INDEX)));
  if (!path) return pages.noFile();

  const file = Bun.file(path);
  const etag = `"${guest.preview.id}-${file.size}-${file.lastModified}"`;
  const own = { "accept-ranges": "bytes", "content-type": file.type, etag };
  const headers = headersForBrowser(guest, new Headers(own));
  if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
  return new Response(file, { headers });
}
