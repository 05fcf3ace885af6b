// Network addresses: which are private, and which one a request really came from.
import { nodeNet } from "../builtins.ts";

const FORWARDING_HEADERS = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto"];
const PRIVATE_NAMES = /(^|\.)(localhost|local|internal|lan|home\.arpa)\.?$|^[^.]*\.?$/;
const PRIVATE_RANGES = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "224.0.0.0/3",
  "::/127",
  "fc00::/7",
  "fe80::/10",
  "ff00::/8",
];

export function isPrivateAddress(address: string): boolean {
  return matcher(PRIVATE_RANGES)(address);
}

/** A name that only a local network resolves. */
export function isPrivateName(hostname: string): boolean {
  return PRIVATE_NAMES.test(hostname);
}

/**
 * Gives the visitor's address. Anyone can write forwarding headers, so they are removed from the request
 * unless `peer`, the other end of its connection, is a trusted proxy.
 */
export function visitorAddress(request: Request, peer: string, trustedProxies: string[]): string {
  const { headers } = request;
  if (!FORWARDING_HEADERS.some((name) => headers.has(name))) return peer;
  const isTrusted = matcher(trustedProxies);
  if (!isTrusted(peer)) {
    for (const name of FORWARDING_HEADERS) headers.delete(name);
    return peer;
  }

  // Each proxy appends its client's address, so read from the right. Stop at the first untrusted address,
  // since that client could have forged everything to its left.
  let address = peer;
  for (const hop of (headers.get("x-forwarded-for") ?? "").split(",").reverse()) {
    if (!isTrusted(address) || nodeNet().isIP(hop.trim()) === 0) break;
    address = hop.trim();
  }
  return address;
}

function matcher(networks: string[]): (address: string) => boolean {
  const list = new (nodeNet().BlockList)();
  for (const network of networks) {
    const [address = "", bits] = network.split("/");
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (address) => nodeNet().isIP(address) !== 0 && list.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return nodeNet().isIP(address) === 6 ? "ipv6" : "ipv4";
}
