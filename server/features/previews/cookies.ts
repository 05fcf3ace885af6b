// Keeps the cookies of the relay and of each preview apart. Cookies ignore ports, so on a shared host name
// the browser sends all of them to every preview, and lets each preview overwrite them.
import type { StoredPreview } from "./preview-table.ts";

export interface Cookie {
  name: string;
  value: string;
}

/** Matches the cookies of any relay and of the lane. Previewed apps may neither see nor set these. */
const BECKON_COOKIE = /^[\s=]*(__Host-|__Secure-)?beckon[_-]/i;

/**
 * On a pooled origin, each cookie that an app sets is stored under a name that includes its preview's id. An
 * HttpOnly cookie is stored `only` that way. Any other is also stored under its own name, so that the app's
 * scripts can read it, and the marked one is a `copy`.
 */
const MARKED = /^beckon-(only|copy)-([0-9a-f]{8})-(.*)$/;

type Owner = Pick<StoredPreview, "id">;
type MarkedCookie = Cookie & { storedAs: string; isCopy: boolean; mark: string };

export function readCookies(request: Request): Cookie[] {
  return (request.headers.get("cookie") ?? "")
    .split(";")
    .map(readPair)
    .filter(({ name, value }) => name !== "" || value !== "");
}

/** The `Cookie` header that a previewed app gets. */
export function cookiesForApp(request: Request, owner: Owner): string {
  const cookies = readCookies(request);
  const marked = markedAmong(cookies);
  const own = marked.filter(({ mark }) => mark === markOf(owner));
  const hidden = own.filter(({ isCopy }) => !isCopy);

  const readable = cookies
    .filter(
      ({ name, value }) => !BECKON_COOKIE.test(name || value) && !hidden.some((each) => each.name === name),
    )
    .flatMap((cookie) => {
      const wasSetByAnApp = marked.some((each) => isCopyOf(each, cookie));
      if (!wasSetByAnApp || own.some((each) => isCopyOf(each, cookie))) return cookie;
      return own.find(({ name }) => name === cookie.name) ?? [];
    });
  return [...hidden, ...readable].map(({ name, value }) => (name ? `${name}=${value}` : value)).join("; ");
}

/** The `Set-Cookie` headers that the browser gets in place of one from the app. Pass `owner` on a pooled origin. */
export function cookiesForBrowser(setCookie: string, owner: Owner | undefined): string[] {
  if (BECKON_COOKIE.test(setCookie)) return [];
  const [pair = "", ...given] = setCookie.split(";").map((part) => part.trim());
  const attributes = given.filter((attribute) => !/^domain\s*=/i.test(attribute));
  const plain = [pair, ...attributes].join("; ");
  if (!owner) return [plain];

  const only = `beckon-only-${markOf(owner)}-`;
  if (attributes.some((attribute) => /^httponly$/i.test(attribute))) return [only + plain];
  // An app may remove or replace an HttpOnly cookie without saying HttpOnly again.
  const scope = attributes.filter((attribute) => /^path\s*=/i.test(attribute));
  const removal = [`${only}${readPair(pair).name}=`, ...scope, "Max-Age=0"].join("; ");
  return [plain, `beckon-copy-${markOf(owner)}-${plain}; HttpOnly`, removal];
}

/** The names of the cookies that previews other than these have set. */
export function cookiesOfOthers(request: Request, owners: Owner[]): string[] {
  const cookies = readCookies(request);
  const stale = markedAmong(cookies).filter(({ mark }) => !owners.some((owner) => markOf(owner) === mark));
  const originals = cookies.filter((cookie) => stale.some((each) => isCopyOf(each, cookie)));
  return [...stale.map(({ storedAs }) => storedAs), ...originals.map(({ name }) => name)];
}

function readPair(pair: string): Cookie {
  const equals = pair.indexOf("=");
  return { name: pair.slice(0, Math.max(equals, 0)).trim(), value: pair.slice(equals + 1).trim() };
}

function markedAmong(cookies: Cookie[]): MarkedCookie[] {
  return cookies.flatMap(({ name: storedAs, value }) => {
    const [, kind, mark, name = ""] = MARKED.exec(storedAs) ?? [];
    return mark ? { name, value, storedAs, mark, isCopy: kind === "copy" } : [];
  });
}

function isCopyOf(marked: MarkedCookie, { name, value }: Cookie): boolean {
  return marked.isCopy && marked.name === name && marked.value === value;
}

function markOf({ id }: Owner): string {
  return id.slice(0, 8);
}
