import type { ClientFrame, ServerFrame } from "../../shared/sync/live.ts";
import { until } from "./until.ts";

/** A device's socket, without a browser. It resolves once the first frame is in. */
export async function openLive(url: string, headers: Record<string, string>, query = "") {
  const socket = new WebSocket(`${url.replace("http", "ws")}/api/live${query}`, { headers });
  const frames: ServerFrame[] = [];
  const closed = new Promise<number>((resolve) =>
    socket.addEventListener("close", ({ code }) => resolve(code)),
  );
  socket.addEventListener("message", ({ data }) => frames.push(JSON.parse(data)));
  await until(
    () => frames.length > 0 || socket.readyState === WebSocket.CLOSED,
    "the socket to open or be refused",
  );
  const send = (frame: ClientFrame) => socket.send(JSON.stringify(frame));

  return {
    frames,
    closed,
    send,
    events: () => frames.flatMap((frame) => (frame.type === "events" ? frame.events : [])),
    /** Resolves once the relay has dealt with every frame sent before. */
    async roundTrip() {
      const pongs = () => frames.filter((frame) => frame.type === "pong").length;
      const before = pongs();
      send({ type: "ping" });
      await until(() => pongs() > before, "a pong");
    },
    close: () => socket.close(),
    [Symbol.dispose]: () => socket.close(),
  };
}
