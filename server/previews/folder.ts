import { statSync } from "node:fs";
import { extname, join, relative } from "node:path";
import { pathOfLink } from "../../shared/named-media.ts";
import { type Bounds, isInside, locate } from "../workspace/confine.ts";
import { type Guest, headersForBrowser } from "./headers.ts";
import { pages } from "./pages.ts";
import { isSecret } from "./targets.ts";

const INDEX = "index.html";

/** Serves a published folder. Bun streams the file, and answers a range by itself. */
export function serveFolder(guest: Guest, dir: string, bounds: Bounds): Response {
  const { request } = guest;
  if (!["GET", "HEAD"].includes(request.method) || request.headers.has("upgrade")) return pages.readOnly();
  const { pathname, search } = new URL(request.url);
  const wanted = pathOfLink(pathname);
  if (isSecret(wanted)) return pages.noFile();

  /** Checked at each request, since any part of the path may have become a link. */
  function find(name: string): string | undefined {
    const location = locate(bounds, join(dir, name));
    if (location.found !== "inside" || !isInside(dir, location.path)) return undefined;
    return !isSecret(relative(dir, location.path)) && statSync(location.path).isFile()
      ? location.path
      : undefined;
  }

  const index = find(join(wanted, INDEX));
  if (index && !pathname.endsWith("/")) {
    const location = `${guest.origin}${pathname}/${search}`;
    return new Response(null, { status: 302, headers: headersForBrowser(guest, new Headers({ location })) });
  }
  const isClientRoute = extname(wanted) === "" && request.headers.get("accept")?.includes("text/html");
  const path = index ?? find(wanted) ?? find(`${wanted}.html`) ?? (isClientRoute ? find(INDEX) : undefined);
  if (!path) return pages.noFile();

  const file = Bun.file(path);
  const etag = `"${guest.preview.id}-${file.size}-${file.lastModified}"`;
  const own = { "accept-ranges": "bytes", "content-type": file.type, etag };
  const headers = headersForBrowser(guest, new Headers(own));
  if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
  return new Response(file, { headers });
}
