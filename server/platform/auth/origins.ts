import { Refusal } from "../../../shared/http/errors.ts";
import type { Config } from "../config/schema.ts";

type Names = Pick<Config, "host" | "publicUrl" | "allowedHosts">;

/**
 * Refuses unknown Host names. Otherwise someone could point their own name at this machine (DNS rebinding),
 * and their page would share the relay's origin.
 */
export function checkHost(request: Request, { host, publicUrl, allowedHosts }: Names): void {
  const name = URL.parse(`http://${request.headers.get("host") ?? ""}`)?.hostname ?? "";
  const isLoopback = name === "localhost" || name === "[::1]" || /^127(\.\d+){3}$/.test(name);
  const configured = [host, `[${host}]`, publicUrl && new URL(publicUrl).hostname, ...allowedHosts];
  if (isLoopback || configured.includes(name)) return;
  const remedy = 'Run `beckon setup`, or add it to "allowedHosts" in config.json and restart the relay.';
  throw new Refusal("forbidden", `This relay does not answer to the name "${name}". ${remedy}`);
}

/**
 * Whether a browser sent this for a page of another origin. Cookies ignore ports and SameSite ignores
 * subdomains, so neither keeps out a page on another port of this host.
 */
export function isFromAnotherOrigin(request: Request, { publicUrl }: Names): boolean {
  const site = request.headers.get("sec-fetch-site");
  if (site !== null && site !== "same-origin" && site !== "none") return true;
  const origin = request.headers.get("origin");
  if (origin === null || origin === publicUrl) return false;
  return URL.parse(origin)?.host !== request.headers.get("host")?.toLowerCase();
}

/** The address at which the owner opens the app. */
export function appOrigin({ host, publicUrl }: Names, port: number): string {
  if (publicUrl) return publicUrl;
  const name = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}
