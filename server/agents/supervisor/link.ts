import type { Socket } from "bun";
import { type RelayFrame, type WorkerFrame, workerFrameSchema } from "../../../shared/agents/worker.ts";
import { backoff } from "../../../shared/backoff.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { createLineSplitter } from "../../../shared/text/lines.ts";
import { log } from "../../platform/config/log.ts";
import { createSocketWriter, type SocketWriter } from "../../platform/processes/socket-writer.ts";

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
  let socket: Socket<SocketWriter> | undefined;
  let timer: Timer | undefined;
  let greeted = false;
  let closed = false;
  let failures = 0;
  let unansweredSince: number | undefined;
  let hasLostSocket = false;

  function connect(): void {
    const split = createLineSplitter();
    Bun.connect<SocketWriter>({
      unix: options.socketPath,
      socket: {
        open: greet,
        data(current, chunk) {
          try {
            receive(split(chunk).map((line) => workerFrameSchema.parse(JSON.parse(line))));
          } catch (error) {
            log("Could not store a worker's output, so it will be sent again", error);
            // A full disk does not clear at once, so go straight to the longest delay.
            failures = Infinity;
            current.terminate();
          }
        },
        drain: (current) => current.data.flush(),
        error(current, error) {
          log("A worker's socket failed", error);
          current.terminate();
        },
        close() {
          greeted = false;
          retryLater();
        },
      },
    }).catch(noteUnanswered);
  }

  function greet(current: Socket<SocketWriter>): void {
    current.data = createSocketWriter(current);
    socket = current;
    unansweredSince = undefined;
    timer = setTimeout(() => current.terminate(), HANDSHAKE_MS);
    if (closed) current.terminate();
    else write(options.greeting());
  }

  function noteUnanswered(error: unknown): void {
    // These codes only mean that the worker is starting or has exited. The next attempt finds out which.
    if (hasCode(error, "ENOENT", "ECONNREFUSED")) {
      unansweredSince ??= performance.now();
      hasLostSocket = performance.now() - unansweredSince > NO_SOCKET_MS;
    } else log("Could not connect to a worker", error);
    retryLater();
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
    socket?.data.write(Buffer.from(`${JSON.stringify(frame)}\n`));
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
      socket?.terminate();
    },
  };
}
