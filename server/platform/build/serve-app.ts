import { existsSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { Refusal } from "../../../shared/http/errors.ts";
import { log } from "../config/log.ts";
import { acceptsEncoding } from "../http/encoding.ts";
import { createRoutes } from "../http/routes.ts";
import { ensureBuild, presentBuild } from "./builds.ts";
import { APP, DIAGRAM_FRAME, encodings, LISTING, type Listing, SHELL, SIGN_IN_PAGE } from "./format.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "img-src 'self'",
  "frame-src 'self'",
  "media-src 'self'",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** It has no origin and reaches nothing, whatever runs in it. */
const DIAGRAM_POLICY =
  "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'self'";

/** Serves the app of the build in this folder. */
export async function webRoutes(build: string) {
  const listing: Listing = await Bun.file(join(build, LISTING)).json();
  let rebuilding: Promise<void> | undefined;

  async function open(name: string): Promise<Bun.BunFile> {
    const path = join(build, APP, name);
    if (!existsSync(path)) {
      rebuilding ??= rebuild(build).finally(() => {
        rebuilding = undefined;
      });
      await rebuilding;
    }
    return Bun.file(path);
  }

  return createRoutes("The app")
    .get("/", ({ request }) => serve(open, listing, request), { access: "open", summary: "The app's page." })
    .get("/*", ({ request }) => serve(open, listing, request), {
      access: "open",
      summary: "A file of the app, or its page for the address of a screen.",
    })
    .post("/share", () => new Response(null, { status: 303, headers: { location: "/share?lost=1" } }), {
      access: "open",
      summary: "A share that no service worker took. It keeps nothing, and leads to a page that says so.",
    });
}

async function rebuild(build: string): Promise<void> {
  const cause = `The app's files were removed from ${dirname(build)}`;
  if (presentBuild() !== basename(build)) {
    throw new Refusal(
      "internal",
      `${cause}, and Beckon has been upgraded since it started. Restart the relay.`,
    );
  }
  log(`${cause}. Building them again.`);
  await ensureBuild(dirname(build));
}

async function serve(
  open: (name: string) => Promise<Bun.BunFile>,
  { files, styleHash, signInScriptHashes }: Listing,
  request: Request,
): Promise<Response> {
  const { pathname } = new URL(request.url);
  const page = pathname === "/signin" ? SIGN_IN_PAGE : SHELL;
  const path = isScreen(pathname) ? page : pathname;
  const file = files[path];
  if (!file) throw new Refusal("not_found", `There is nothing at ${pathname}.`);

  const scripts = ["self", ...(path === SIGN_IN_PAGE ? signInScriptHashes : [])].map(
    (source) => `'${source}'`,
  );
  const etag = `W/"${file.revision}"`;
  const headers = new Headers({
    "Content-Type": file.type,
    "Content-Security-Policy": `${CONTENT_SECURITY_POLICY}; script-src ${scripts.join(" ")}; style-src '${styleHash}'`,
    "Cache-Control": cachingOf(path),
    ETag: etag,
    Vary: "Accept-Encoding",
  });
  if (path.startsWith(DIAGRAM_FRAME)) {
    headers.set("Content-Security-Policy", DIAGRAM_POLICY);
    headers.set("X-Frame-Options", "SAMEORIGIN");
  }
  if (request.headers.get("If-None-Match") === etag) return new Response(null, { status: 304, headers });

  const encoding = file.compressed ? encodings.find(({ name }) => acceptsEncoding(request, name)) : undefined;
  if (encoding) headers.set("Content-Encoding", encoding.name);
  return new Response(await open(path + (encoding?.suffix ?? "")), { headers });
}

function cachingOf(path: string): string {
  if (path.startsWith("/assets/")) return "public, max-age=31536000, immutable";
  // Chromium shows no notification until it has its icon, which it fetches past the service worker.
  return path.startsWith("/icons/") ? "public, max-age=2592000" : "no-cache";
}

/** A program that asks for a route or a file that is not there must not be handed a page. */
function isScreen(pathname: string): boolean {
  return !/^\/(api|assets|\.well-known)(\/|$)/.test(pathname) && extname(pathname) === "";
}
