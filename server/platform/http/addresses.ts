import { BlockList, isIP } from "node:net";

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
  const ranges = new BlockList();
  for (const range of PRIVATE_RANGES) {
    const [network = "", prefix] = range.split("/");
    ranges.addSubnet(network, Number(prefix), familyOf(network));
  }
  return ranges.check(address, familyOf(address));
}

/** A name that only a local network resolves. */
export function isPrivateName(hostname: string): boolean {
  return PRIVATE_NAMES.test(hostname);
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
