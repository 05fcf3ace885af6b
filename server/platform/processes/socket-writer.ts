import type { Socket } from "bun";

export type SocketWriter = ReturnType<typeof createSocketWriter>;

/**
 * Bun's sockets do not buffer, so what a write leaves over waits here until `flush` is called on `drain`. `node:net` would
 * do this, but adds megabytes to the relay and to every worker.
 */
export function createSocketWriter(socket: Pick<Socket, "write">) {
  const unwritten: Uint8Array[] = [];

  function flush(): void {
    for (let bytes = unwritten[0]; bytes; bytes = unwritten[0]) {
      const written = socket.write(bytes);
      if (written < bytes.length) {
        unwritten[0] = bytes.subarray(Math.max(written, 0));
        return;
      }
      unwritten.shift();
    }
  }

  return {
    write(bytes: Uint8Array): void {
      if (unwritten.push(bytes) === 1) flush();
    },
    flush,
  };
}
