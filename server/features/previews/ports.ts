// Tracks whether anything listens on the ports of previews.

import { OWN_HEADER } from "../../../shared/http/own-header.ts";
import { nodeNet } from "../../platform/builtins.ts";

export type Ports = ReturnType<typeof createPorts>;

const LOOPBACKS = ["127.0.0.1", "::1"];
const PROBE_EVERY_MS = 3000;
const PROBE_TIMEOUT_MS = 1000;

export function createPorts(onChange: () => void) {
  const addresses = new Map<number, string>();
  let watched: number[] = [];
  let timer: Timer | undefined;

  /** Tries to connect on both loopback addresses, and returns the `host:port` that accepted. */
  async function probe(port: number): Promise<string | undefined> {
    const accepted = await Promise.all(LOOPBACKS.map((host) => accepts(host, port)));
    const host = LOOPBACKS[accepted.indexOf(true)];
    const address = host && (host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`);
    const wasOnline = addresses.has(port);
    if (address) addresses.set(port, address);
    else addresses.delete(port);
    if (wasOnline !== addresses.has(port) && watched.includes(port)) onChange();
    return address;
  }

  return {
    /** The result of the last probe. */
    isOnline: (port: number): boolean => addresses.has(port),
    /** The `host:port` from the last probe. Probes again only if the port was offline. */
    addressOf: async (port: number): Promise<string | undefined> => addresses.get(port) ?? probe(port),
    probe,
    /** Whether a relay, a lane or a worker answers there. */
    async isBeckonPort(port: number): Promise<boolean> {
      const address = await probe(port);
      if (!address) return false;
      const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
      return fetch(`http://${address}/`, { method: "HEAD", redirect: "manual", proxy: false, signal }).then(
        (response) => response.headers.has(OWN_HEADER),
        // Beckon would have answered at once, so this is something else, such as a dev server that is
        // compiling.
        () => false,
      );
    },
    /** Polls these ports in place of the earlier ones. The system has no event for a port that opens or closes. */
    watch(ports: number[]): void {
      const added = ports.filter((port) => !watched.includes(port));
      watched = [...new Set(ports)];
      added.forEach(probe);
      clearInterval(timer);
      if (watched.length > 0) timer = setInterval(() => watched.forEach(probe), PROBE_EVERY_MS);
    },
  };
}

function accepts(host: string, port: number): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const socket = nodeNet().connect({ host, port, timeout: PROBE_TIMEOUT_MS });
  socket.on("connect", () => resolve(true));
  socket.on("error", () => resolve(false));
  socket.on("timeout", () => resolve(false));
  return promise.finally(() => socket.destroy());
}
