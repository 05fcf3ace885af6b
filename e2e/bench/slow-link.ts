// A loopback proxy that is as slow as a phone's connection. All its connections share one bottleneck each way.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

const ROUND_TRIP_MS = 150;
/** 1.6 Mbit/s down and 750 kbit/s up. */
const BYTES_PER_MS = { down: 200, up: 93.75 };
const PACKET_BYTES = 1460;

export async function startSlowLink(target: string) {
  const sockets = new Set<Socket>();
  const freeAt = { down: 0, up: 0 };
  const state = { isSlow: true, isSilent: false, bytesDown: 0 };

  function carry(from: Socket, to: Socket, way: "down" | "up", notBefore: number): void {
    let earlier = Promise.resolve();
    const after = (at: number, act: () => unknown) => {
      earlier = earlier
        .then(() => at > performance.now() && Bun.sleep(at - performance.now()))
        .then(() => void act());
    };
    from.on("data", (data: Buffer) => {
      if (state.isSilent) return;
      if (way === "down") state.bytesDown += data.length;
      if (!state.isSlow) return after(0, () => to.write(data));
      for (let start = 0; start < data.length; start += PACKET_BYTES) {
        const packet = data.subarray(start, start + PACKET_BYTES);
        freeAt[way] = Math.max(freeAt[way], performance.now()) + packet.length / BYTES_PER_MS[way];
        after(Math.max(freeAt[way], notBefore) + ROUND_TRIP_MS / 2, () => to.write(packet));
      }
    });
    from.on("error", () => from.destroy()).on("close", () => after(0, () => to.end()));
    sockets.add(from);
  }

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(target).port), host: "127.0.0.1", noDelay: true });
    // A new connection costs a round trip before its first byte can go.
    carry(client, upstream, "up", performance.now() + ROUND_TRIP_MS);
    carry(upstream, client, "down", 0);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  function dropConnections(): void {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }

  return Object.assign(state, {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    dropConnections,
    [Symbol.dispose]() {
      dropConnections();
      server.close();
    },
  });
}
