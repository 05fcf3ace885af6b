import { extname, join } from "node:path";
import { Refusal } from "../../shared/errors.ts";
import { type Route, rawRoute } from "../http/route.ts";
import { type Build, encodings, SHELL } from "./build-format.ts";
import { ensureBuild } from "./builds.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "media-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** Serves the app, building it first if `cacheDir` holds no build of the present sources. */
export async function createWeb({ cacheDir }: { cacheDir: string }): Promise<{ routes: Route[] }> {
  const build = await ensureBuild(cacheDir);
  const handle = ({ request }: { request: Request }): Response => serve(build, request);
  return { routes: [rawRoute("GET /", "open", handle), rawRoute("GET /*", "open", handle)] };
}

function serve(build: Build, request: Request): Response {
  const { pathname } = new URL(request.url);
  const path = isScreen(pathname) ? SHELL : pathname;
  const file = build.files[path];
  if (!file) throw new Refusal("not_found", `There is nothing at ${pathname}.`);

  const etag = `W/"${file.revision}"`;
  const headers = new Headers({
    "Content-Type": file.type,
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cache-Control": path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache",
    ETag: etag,
    Vary: "Accept-Encoding",
  });
  if (request.headers.get("If-None-Match") === etag) return new Response(null, { status: 304, headers });

  const encoding = file.compressed ? encodings.find(({ name }) => accepts(request, name)) : undefined;
  if (encoding) headers.set("Content-Encoding", encoding.name);
  return new Response(Bun.file(join(build.folder, path + (encoding?.suffix ?? ""))), { headers });
}

/** A program that asks for a route or a file that is not there must not be handed a page. */
function isScreen(pathname: string): boolean {
  return !/^\/(api|assets|\.well-known)(\/|$)/.test(pathname) && extname(pathname) === "";
}

function accepts(request: Request, encoding: string): boolean {
  const offers = (request.headers.get("Accept-Encoding") ?? "").replaceAll(" ", "").split(",");
  return offers.some((offer) => {
    const [name, weight = "1"] = offer.split(";q=");
    return name === encoding && Number(weight) > 0;
  });
}
