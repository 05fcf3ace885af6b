// Serves a published folder, except its secrets and what git ignores, where projects keep keys and data.
import { statSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { pathOfLink } from "../../../shared/features/named-media.ts";
import { type Bounds, isInside, locate } from "../../platform/files/confine.ts";
import { createGit, splitNames } from "../../platform/git/git.ts";
import { ignoredUnder } from "../../platform/git/ignore-rules.ts";
import { workingTreeOf } from "../../platform/git/project.ts";
import { headersForBrowser, type Visit } from "./headers.ts";
import { pages } from "./pages.ts";
import { isSecret } from "./targets.ts";

const INDEX = "index.html";

/** A made-up name. If git would ignore it, then a rule such as `dist/*` ignores every file in the folder. */
const ANY_FILE = "any-file-that-no-rule-names";

/** Bun streams the file, and handles range requests itself. */
export async function serveFolder(visit: Visit, dir: string, bounds: Bounds): Promise<Response> {
  const { request } = visit;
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
    const location = `${visit.origin}${pathname}/${search}`;
    return new Response(null, { status: 302, headers: headersForBrowser(visit, new Headers({ location })) });
  }
  const isClientRoute = extname(wanted) === "" && request.headers.get("accept")?.includes("text/html");
  const path =
    index ?? (await find(wanted)) ?? (await find(`${wanted}.html`)) ?? (isClientRoute && (await find(INDEX)));
  if (!path) return pages.noFile();

  const file = Bun.file(path);
  const etag = `"${visit.preview.id}-${file.size}-${file.lastModified}"`;
  const own = { "accept-ranges": "bytes", "content-type": file.type, etag };
  const headers = headersForBrowser(visit, new Headers(own));
  if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
  return new Response(file, { headers });
}

/**
 * Whether git's ignore rules hide `path`, which lies in the published folder `dir` of the conversation's
 * `folder`. If `dir` is ignored as a whole, it is a build folder that was published on purpose, so that rule
 * does not count.
 */
async function isHiddenByGit(folder: string, dir: string, path: string): Promise<boolean> {
  const tree = workingTreeOf(dirname(path));
  if (tree && tree.length > dir.length)
    return (await ignoredUnder(folder, tree, [path])).has(path) || isHiddenByGit(folder, dir, tree);

  const anyFile = join(dir, ANY_FILE);
  // If there is no repository, or it ignores all of `dir`, the ignore files further down still count.
  const tops = tree ? [tree, folder, dir].filter((top) => isInside(tree, top)) : [folder, dir];
  for (const top of new Set(tops)) {
    const ignored = await ignoredUnder(folder, top, top === dir ? [path, anyFile] : [path, dir, anyFile]);
    if (!ignored.has(path)) return false;
    if (ignored.has(dir)) continue;
    if (!ignored.has(anyFile) || dir === tree) return true;
    // Rules that ignore everything and then list exceptions also match ANY_FILE. Such a folder has tracked
    // source files, which a build folder has not.
    if (!tree) return dir === folder;
    const tracked = splitNames(await createGit(folder).text(["ls-files", "-z"], { cwd: dir }));
    return tracked.some((name) => !basename(name).startsWith("."));
  }
  return false;
}
