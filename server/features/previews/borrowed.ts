// An origin from a list serves one preview after another, so its name is no secret. A cookie is the key.
import { cookiesOfOthers, readCookies } from "./cookies.ts";
import type { Guest } from "./headers.ts";
import { isLocalOrigin } from "./origins.ts";
import { pages } from "./pages.ts";
import type { OpenPreview } from "./registry.ts";

const KEY_LIFETIME_SECONDS = 400 * 24 * 3600;

export function hasEntered({ request, origin, preview }: Guest): boolean {
  return readCookies(request).some(({ name, value }) => name === keyName(origin) && value === preview.token);
}

/** Origins on one host share their cookies, so the key would open this preview to the scripts of the others. */
export function isFromAnotherPage({ request: { headers }, origin }: Guest): boolean {
  const sender = headers.get("origin");
  if (sender !== null && sender !== "null" && sender !== origin) return true;
  const isForeign = headers.get("sec-fetch-site")?.endsWith("-site") ?? false;
  return isForeign && (sender !== null || headers.get("sec-fetch-dest") !== "document");
}

/** Answers the link. A browser that is new to this preview first drops what earlier ones left. */
export function enter(guest: Guest, page: string, open: OpenPreview[]): Response {
  const { request, origin, preview } = guest;
  const secure = origin.startsWith("https:");
  const headers = new Headers({ "cache-control": "no-store", "referrer-policy": "no-referrer" });
  const key = { httpOnly: true, sameSite: "lax", secure, path: "/", maxAge: KEY_LIFETIME_SECONDS } as const;
  headers.append("set-cookie", new Bun.Cookie(keyName(origin), preview.token, key).serialize());

  if (!hasEntered(guest)) {
    // Never "cookies": that would clear the whole site's, and the relay's with them.
    headers.set("clear-site-data", '"cache", "storage"');
    for (const name of cookiesOfOthers(request, open)) {
      headers.append("set-cookie", `${name}=; Path=/; Max-Age=0${secure ? "; Secure" : ""}`);
    }
    const ignoresTheHeader = !secure && !isLocalOrigin(origin);
    if (ignoresTheHeader && request.headers.get("accept")?.includes("text/html")) {
      return pages.clearing(page, headers);
    }
  }
  headers.set("location", page);
  return new Response(null, { status: 302, headers });
}

/** Cookies ignore ports, so the name holds the port. */
function keyName(origin: string): string {
  const { port, protocol } = new URL(origin);
  return `beckon-preview-${port || protocol.slice(0, -1)}`;
}
