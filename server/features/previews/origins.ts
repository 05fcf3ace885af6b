// Each preview has an origin of its own: a subdomain under a wildcard, or one from a pool of configured
// origins.
import type { LaneSettings, Reach } from "../../../shared/features/previews.ts";

/** The prefix of a preview's link on a pooled origin. The lane answers these paths itself. */
export const LINK_PATH = "/.beckon/";

const TOKEN = /^[0-9a-f]{32}$/;

export function originsOf({ publicUrl }: LaneSettings, port: number): string[] {
  return publicUrl.length > 0 ? publicUrl : [`http://*.localhost:${port}`];
}

export function wildcardOf([first]: string[]): string | undefined {
  return first?.includes("*") ? first : undefined;
}

/** The preview token in a host name under the wildcard, if there is one. */
export function tokenInHost(wildcard: string, host: string): string | undefined {
  const [label = "", ...rest] = (URL.parse(`http://${host}`)?.hostname ?? "").split(".");
  const [, ...expected] = new URL(wildcard).hostname.split(".");
  return TOKEN.test(label) && rest.join(".") === expected.join(".") ? label : undefined;
}

export function originAtHost(origins: string[], host: string): string | undefined {
  return origins.find((origin) => URL.parse(`${new URL(origin).protocol}//${host}`)?.origin === origin);
}

/** Splits a pooled origin's link into the token and the page to go on to. */
export function readLink({ pathname, search }: URL): { token: string; page: string } {
  const [token = "", ...segments] = pathname.slice(LINK_PATH.length).split("/");
  // Two leading slashes would name another host.
  return { token, page: `/${segments.join("/").replace(/^\/+/, "")}${search}` };
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** Browsers resolve these names to this machine, and treat them as secure, like HTTPS. */
export function isLocalOrigin(origin: string): boolean {
  const { hostname } = new URL(origin);
  return isLoopback(hostname) || hostname.endsWith(".localhost");
}

/** Who can reach the previews, either through the origins or by connecting to the listener directly. */
export function reachOf(origins: string[], { host, funnel }: LaneSettings): Reach {
  const names = origins.filter((origin) => !isLocalOrigin(origin)).map((origin) => new URL(origin).hostname);
  if (!isLoopback(host)) names.push(host);
  if (names.length === 0) return "machine";
  return names.every(isOnTailnet) && !funnel ? "tailnet" : "anyone";
}

function isOnTailnet(hostname: string): boolean {
  const second = Number(/^100\.(\d+)\.\d+\.\d+$/.exec(hostname)?.[1]);
  return hostname.endsWith(".ts.net") || (second >= 64 && second < 128);
}
