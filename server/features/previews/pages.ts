// The lane's own pages. A visitor may be a stranger, so none of them names a file or a preview.
import { OWN_HEADER } from "../../../shared/http/own-header.ts";

const RETRY_SECONDS = 2;

const STYLE =
  ":root{color-scheme:light dark;font:1rem/1.5 system-ui}body{max-width:26rem;margin:20vh auto;padding:0 1.5rem}h1{font-size:1.3rem}";

/**
 * Clears storage by script, because browsers ignore Clear-Site-Data over plain HTTP. They allow no service
 * workers or Cache Storage there, so this is all that needs clearing.
 */
const CLEAR_STORAGE = `<script type="module">
  localStorage.clear();
  sessionStorage.clear();
  for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name);
  location.replace(document.querySelector("a").href + location.hash);
</script>`;

export const pages = {
  unknown: (): Response =>
    page(
      404,
      "No preview here",
      "It has been closed, or this is not its whole link. Open it again from Beckon.",
    ),
  noFile: (): Response =>
    page(
      404,
      "No such file",
      "Add a file's name to the address, or put an index.html in the folder. Dotfiles and keys are never served.",
    ),
  readOnly: (): Response =>
    page(405, "This preview is a folder", "Its files can only be read.", new Headers({ allow: "GET, HEAD" })),
  foreign: (): Response => page(403, "Not from another page", "Open this preview by its own link."),
  notForFunnel: (): Response =>
    page(
      403,
      "Only for the tailnet",
      "To open previews to the internet, turn on Funnel in Settings → Previews.",
    ),
  beckonPort: (port: number): Response =>
    page(403, "Not published", `Port ${port} is now one of Beckon's own. Publish the server's new port.`),
  busy: (): Response => page(503, "Too many visitors", "Close some tabs that show previews, and try again."),
  fault: (): Response => page(500, "Something went wrong", "The relay's log says why. Try again."),

  offline(request: Request, port: number): Response {
    // Cloudflare puts a page of its own in place of a 502.
    const status = request.headers.has("cf-ray") ? 503 : 502;
    const advice = `Nothing answers on port ${port}. Ask the agent to start the server. This page reloads by itself.`;
    const refresh = `<meta http-equiv="refresh" content="${RETRY_SECONDS}">`;
    return page(status, "Waiting for the server", advice, new Headers(), refresh);
  },

  clearing: (next: string, headers: Headers): Response =>
    page(
      200,
      "Opening the preview",
      `<a href="${Bun.escapeHTML(next)}">Continue</a>`,
      headers,
      CLEAR_STORAGE,
    ),
};

function page(status: number, title: string, html: string, headers = new Headers(), head = ""): Response {
  headers.set(OWN_HEADER, "lane");
  headers.set("cache-control", "no-store");
  headers.set("content-type", "text/html; charset=utf-8");
  headers.set("x-robots-tag", "noindex");
  const document = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>${head}
<h1>${title}</h1>
<p>${html}</p>
</html>`;
  return new Response(document, { status, headers });
}
