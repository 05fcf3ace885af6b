// A WebSocket that comes back by itself. A dead link often closes nothing, so silence counts as failure.
import { CLOSE_REVOKED, type ClientFrame, type ServerFrame } from "../../shared/sync/live.ts";

const PING_AFTER_MS = 7000;
const PONG_WITHIN_MS = 4000;
/** The owner has just come back and is looking at what may be stale. */
const URGENT_PONG_WITHIN_MS = 1500;
const OPEN_WITHIN_MS = 5000;
const FIRST_FRAME_WITHIN_MS = 20_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export interface SocketOwner {
  url(): string;
  /** `first` marks the frame that brings a new connection up to date. */
  onFrame(frame: ServerFrame, first: boolean): void;
  /** `wasLive` is false when an attempt to connect has failed. */
  onDown(wasLive: boolean): void;
  onRevoked(): void;
}

export interface Socket {
  /** Connects now, or checks a connection that may have died unnoticed. */
  wake(): void;
  /** Stays closed until it is woken. */
  close(): void;
  /** Does nothing unless connected: whatever matters is said again on each connection. */
  send(frame: ClientFrame): void;
  /** Calls back once the frames now on their way have arrived, and before the reply to any frame sent later. */
  drain(then: () => void): void;
}

export function createSocket(owner: SocketOwner): Socket {
  let socket: WebSocket | undefined;
  let live = false;
  let failures = 0;
  let timer: number | undefined;
  /** One entry for each ping that has no pong yet. */
  let onPongs: ((() => void) | undefined)[] = [];

  /** At any moment there is one thing to wait for. */
  function after(delayMs: number, action: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  }

  function connect(): void {
    close();
    socket = new WebSocket(owner.url());
    socket.onopen = () => after(FIRST_FRAME_WITHIN_MS, fail);
    socket.onmessage = (event: MessageEvent<string>) => receive(JSON.parse(event.data));
    socket.onclose = ({ code }) => (code === CLOSE_REVOKED ? revoked() : fail());
    after(OPEN_WITHIN_MS, fail);
  }

  function receive(frame: ServerFrame): void {
    const first = !live;
    live = true;
    failures = 0;
    after(PING_AFTER_MS, () => ping(PONG_WITHIN_MS));
    if (frame.type === "pong") onPongs.shift()?.();
    else owner.onFrame(frame, first);
  }

  function ping(withinMs: number, onPong?: () => void): void {
    if (!live) return;
    onPongs.push(onPong);
    send({ type: "ping" });
    after(withinMs, fail);
  }

  function fail(): void {
    const wasLive = live;
    close();
    after(wasLive ? 0 : Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS), connect);
    owner.onDown(wasLive);
  }

  function revoked(): void {
    close();
    owner.onRevoked();
  }

  function close(): void {
    clearTimeout(timer);
    live = false;
    onPongs = [];
    if (!socket) return;
    socket.onmessage = null;
    socket.onclose = null;
    socket.close();
    socket = undefined;
  }

  function send(frame: ClientFrame): void {
    if (live) socket?.send(JSON.stringify(frame));
  }

  return {
    wake: () => (live ? ping(URGENT_PONG_WITHIN_MS) : connect()),
    drain: (then) => ping(PONG_WITHIN_MS, then),
    close,
    send,
  };
}
