import type { Socket } from "node:net";
import { type RelayFrame, type WorkerFrame, workerFrameSchema } from "../../../shared/agents/worker.ts";
import { backoff } from "../../../shared/backoff.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { createLineSplitter } from "../../../shared/text/lines.ts";
import { nodeNet } from "../../platform/builtins.ts";
import { log } from "../../platform/config/log.ts";

export interface LinkOptions {
  socketPath: string;
  /** The first frame of each connection. */
  greeting(): RelayFrame;
  /** If it throws, the link connects again, and the worker repeats what was not acknowledged. */
  receive(frames: WorkerFrame[]): void;
  workerLives(): boolean;
  /** The worker has died, or can never be reached again. Called until it returns without throwing. */
  onLoss(): void;
}

export type Link = ReturnType<typeof openLink>;

const HANDSHAKE_MS = 15_000;
/**
 * A worker recreates a deleted socket within a second. If it is still not listening after this long, it is
 * lost.
 */
const NO_SOCKET_MS = 5000;
const retryDelay = backoff(10, 1000);

/** Keeps a connection to one worker for as long as its process lives. */
export function openLink(options: LinkOptions) {
  let socket: Socket | undefined;
  let timer: Timer | undefined;
  let greeted = false;
  let closed = false;
  let failures = 0;
  let unansweredSince: number | undefined;
  let hasLostSocket = false;

  function connect(): void {
    const split = createLineSplitter();
    const current = nodeNet().createConnection(options.socketPath);
    socket = current;
    timer = setTimeout(() => current.destroy(), HANDSHAKE_MS);
    current.on("connect", () => {
      unansweredSince = undefined;
      write(options.greeting());
    });
    current.on("data", (chunk: Buffer) => {
      try {
        receive(split(chunk).map((line) => workerFrameSchema.parse(JSON.parse(line))));
      } catch (error) {
        log("Could not store a worker's output, so it will be sent again", error);
        // A full disk does not clear at once, so go straight to the longest delay.
        failures = Infinity;
        current.destroy();
      }
    });
    current.on("error", (error) => {
      if (hasCode(error, "ENOENT", "ECONNREFUSED")) {
        unansweredSince ??= performance.now();
        hasLostSocket = performance.now() - unansweredSince > NO_SOCKET_MS;
      }
      // These codes only mean that the worker is starting or has exited. The next attempt finds out which.
      if (!hasCode(error, "ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE"))
        log("A worker's socket failed", error);
    });
    current.on("close", () => {
      greeted = false;
      retryLater();
    });
  }

  function receive(frames: WorkerFrame[]): void {
    if (closed || frames.length === 0) return;
    if (frames.some((frame) => frame.type === "hello")) {
      clearTimeout(timer);
      greeted = true;
      failures = 0;
    }
    options.receive(frames);
  }

  function retryLater(): void {
    clearTimeout(timer);
    if (closed) return;
    timer = setTimeout(attempt, retryDelay(failures++));
  }

  function attempt(): void {
    try {
      if (options.workerLives() && !hasLostSocket) connect();
      else options.onLoss();
    } catch (error) {
      log("Could not look after a worker", error);
      retryLater();
    }
  }

  function write(frame: RelayFrame): void {
    socket?.write(`${JSON.stringify(frame)}\n`);
  }

  timer = setTimeout(attempt);
  return {
    /** Drops the frame unless the worker has said hello on this connection. */
    send(frame: RelayFrame): void {
      if (greeted) write(frame);
    },
    close(): void {
      closed = true;
      clearTimeout(timer);
      socket?.destroy();
    },
  };
}
