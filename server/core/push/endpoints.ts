// A device names the address that the relay will post to, so it must not be able to name a private one.
import { isIP } from "node:net";
import { isPrivateName } from "../../platform/http/addresses.ts";

/** Judges the address as written. Push services have names, so any bare IP address is refused. */
export function looksPublic(endpoint: URL): boolean {
  const { protocol, hostname, username, password } = endpoint;
  return protocol === "https:" && !username && !password && !isIP(hostname) && !isPrivateName(hostname);
}

export function isApple(endpoint: string): boolean {
  return new URL(endpoint).hostname.endsWith(".push.apple.com");
}
