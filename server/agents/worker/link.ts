// The worker's end of the socket: it keeps events until the relay has them, and takes each command once.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Socket, UnixSocketListener } from "bun";
import {
  type RelayFrame,
  receiptsPath,
  type WorkerCommand,
  type WorkerEvent,
  type WorkerFrame,
} from "../../../shared/agents/worker.ts";
import { createLineSplitter } from "../../../shared/text/lines.ts";
import { makeSocketFolder } from "../../platform/config/home.ts";
import { createSocketWriter, type SocketWriter } from "../../platform/processes/socket-writer.ts";

/** Past this much that the relay has not acknowledged, the agent is made to wait. */
const BACKLOG_BYTES = 2 * 1024 * 1024;
const SOCKET_CHECK_MS = 1000;

interface LinkOptions {
  socketPath: string;
  version: string;
  onCommand(command: WorkerCommand): void;
  /** A relay has come, or the last one has gone. */
  onConnectionChange(connected: boolean): void;
}

type Peer = Socket<SocketWriter & { split: (chunk: Uint8Array) => string[] }>;

export function openLink({ socketPath, version, onCommand, onConnectionChange }: LinkOptions) {
  const backlog: { number: number; line: Uint8Array; isReceipt: boolean }[] = [];
  let backlogBytes = 0;
  let lastEvent = 0;
  let lastCommand = 0;
  let relay: Peer | undefined;
  let room: PromiseWithResolvers<void> | undefined;

  function acknowledge(number: number): void {
    while (backlog[0] && backlog[0].number <= number) {
      backlogBytes -= backlog[0].line.length;
      backlog.shift();
    }
    if (backlogBytes > BACKLOG_BYTES) return;
    room?.resolve();
    room = undefined;
  }

  function noteReceipts(): void {
    const lines = backlog.filter(({ isReceipt }) => isReceipt).map(({ line }) => line);
    try {
      writeFileSync(receiptsPath(socketPath), Buffer.concat(lines));
    } catch (error) {
      console.error("Could not note a receipt, so only the socket carries it:", error);
    }
  }

  function greet(peer: Peer, acked: number): void {
    const older = relay;
    relay = peer;
    if (older !== peer) older?.terminate();
    onConnectionChange(true);
    acknowledge(acked);
    peer.data.write(encode({ type: "hello", version, acked: lastCommand }));
    for (const { line } of backlog) peer.data.write(line);
  }

  function receive(peer: Peer, frame: RelayFrame): void {
    if (frame.type === "hello") greet(peer, frame.acked);
    if (peer !== relay) return;
    if (frame.type === "ack") acknowledge(frame.number);
    if (frame.type !== "command") return;
    const isNew = frame.number > lastCommand;
    if (isNew) lastCommand = frame.number;
    peer.data.write(encode({ type: "ack", number: lastCommand }));
    if (isNew) onCommand(frame.command);
  }

  function listen(): UnixSocketListener<Peer["data"]> {
    makeSocketFolder(dirname(socketPath));
    rmSync(socketPath, { force: true });
    return Bun.listen<Peer["data"]>({
      unix: socketPath,
      socket: {
        open(peer) {
          peer.data = { split: createLineSplitter(), ...createSocketWriter(peer) };
        },
        data(peer, chunk) {
          // Only the relay can open the socket's folder, so frames are not validated.
          for (const line of peer.data.split(chunk)) receive(peer, JSON.parse(line));
        },
        drain: (peer) => peer.data.flush(),
        error(peer, error) {
          console.error("Dropping a connection:", error);
          peer.terminate();
        },
        close(peer) {
          if (peer !== relay) return;
          relay = undefined;
          onConnectionChange(false);
          keepSocket();
        },
      },
    });
  }

  /** Recreates the socket if a cleaner of /tmp deleted it. That matters only while no relay is connected. */
  function keepSocket(): void {
    clearTimeout(socketCheck);
    if (relay) return;
    socketCheck = setTimeout(keepSocket, SOCKET_CHECK_MS);
    // If the whole home folder was moved, the socket still works at its new path, so it is not recreated.
    if (existsSync(socketPath) || !existsSync(dirname(dirname(socketPath)))) return;
    try {
      listener.stop(true);
      listener = listen();
      noteReceipts();
    } catch (error) {
      console.error("Could not make the socket again:", error);
    }
  }

  let listener = listen();
  let socketCheck = setTimeout(keepSocket, SOCKET_CHECK_MS);

  return {
    send(event: WorkerEvent): void {
      const line = encode({ type: "event", number: ++lastEvent, event });
      const isReceipt =
        event.type === "call_delivered" || (event.type === "request_closed" && event.delivered);
      backlog.push({ number: lastEvent, line, isReceipt });
      if (isReceipt) noteReceipts();
      backlogBytes += line.length;
      if (backlogBytes > BACKLOG_BYTES) room ??= Promise.withResolvers();
      relay?.data.write(line);
    },
    roomForOutput: async (): Promise<void> => room?.promise,
    /** Nothing more is sent or taken. */
    close(): void {
      clearTimeout(socketCheck);
      relay = undefined;
      listener.stop(true);
      rmSync(socketPath, { force: true });
    },
  };
}

function encode(frame: WorkerFrame): Uint8Array {
  return Buffer.from(`${JSON.stringify(frame)}\n`);
}

const BATCH_MS = 30;

/**
 * Returns a `send` that merges rapid changes to one item. The first change is sent at once. Held changes are
 * sent before any other event, so the order is kept.
 */
export function batched(send: (event: WorkerEvent) => void): (event: WorkerEvent) => void {
  let held: WorkerEvent | undefined;
  let burst: { key: string; timer: Timer } | undefined;

  function release(): void {
    if (held) send(held);
    held = undefined;
  }

  function endBurst(): void {
    release();
    clearInterval(burst?.timer);
    burst = undefined;
  }

  return (event) => {
    if ("key" in event && event.key === burst?.key) {
      held =
        event.type === "text" && held?.type === "text" ? { ...event, text: held.text + event.text } : event;
      return;
    }
    endBurst();
    send(event);
    if (!("key" in event)) return;
    burst = { key: event.key, timer: setInterval(() => (held ? release() : endBurst()), BATCH_MS) };
  };
}
