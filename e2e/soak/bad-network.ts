// A loopback proxy that drops, delays, doubles or swallows some of its connections.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Random } from "./random.ts";

const FAULTS = ["drop the request", "drop the reply", "delay", "double", "swallow"] as const;
const ONE_IN = 8;

export async function startBadNetwork(relayUrl: string, random: Random) {
  const sockets = new Set<Socket>();
  let faults = 0;

  function track(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
  }

  function carry(client: Socket): void {
    const fault = random.below(ONE_IN) === 0 ? random.pick(FAULTS) : undefined;
    const dial = () =>
      track(connect({ port: Number(new URL(relayUrl).port), host: "127.0.0.1", noDelay: true }));
    const relay = dial();
    const twin = fault === "double" ? dial().resume() : undefined;
    const delayMs = random.below(300);
    // A WebSocket lives long, so every one is swallowed in the end.
    const swallowedAt = performance.now() + (fault === "swallow" ? 0 : 2000 + random.below(20_000));
    if (fault) faults += 1;

    track(client).on("data", (data) => {
      if (fault === "drop the request") client.destroy();
      else if (fault === "delay") setTimeout(() => relay.write(data), delayMs);
      else relay.write(data);
      twin?.write(data);
    });
    relay.on("data", (data) => {
      if (fault === "drop the reply") client.destroy();
      else if (performance.now() < swallowedAt) client.write(data);
    });
    relay.on("close", () => client.end());
    client.on("close", () => setTimeout(() => [relay.destroy(), twin?.destroy()], delayMs));
  }

  const server = createServer({ noDelay: true }, carry).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    faults: () => faults,
    [Symbol.dispose]() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
