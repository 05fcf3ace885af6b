// A service worker outlives its preview. One that answers every page from its cache would answer the
// next preview's link too, and the lane would never get to clear it away.
import { LINK_PATH } from "./origins.ts";

/** Runs before the worker's own listeners. It has no line break, so source maps still fit. */
const PRELUDE =
  'self.addEventListener("fetch", (event) => { ' +
  `if (new URL(event.request.url).pathname.startsWith("${LINK_PATH}")) event.stopImmediatePropagation(); ` +
  "});";

const WOULD_HIDE_THE_TEXT = ["accept-encoding", "if-modified-since", "if-none-match", "range"];

export function isWorkerScript(request: Request): boolean {
  return request.headers.get("service-worker") === "script";
}

/** Serves a service worker's script so that links go past it to the network. */
export async function letLinksPass(
  request: Request,
  respond: () => Response | Promise<Response>,
): Promise<Response> {
  for (const name of WOULD_HIDE_THE_TEXT) request.headers.delete(name);
  const response = await respond();
  if (response.status !== 200 || response.headers.has("content-encoding")) return response;
  const headers = new Headers(response.headers);
  headers.delete("content-length");
  return new Response(PRELUDE + (await response.text()), { headers });
}
