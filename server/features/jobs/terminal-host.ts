// The runner's side of a terminal: a command on a pseudo-terminal, and the devices that look at it and type into it.
// Each device has a connection of its own, through the relay, which carries one JSON frame a line.
import { createServer, type Socket } from "node:net";
import {
  type FromTerminal,
  INPUT_LIFETIME_MS,
  type TerminalSize,
  type ToTerminal,
} from "../../../shared/features/jobs.ts";
import { createLineSplitter } from "../../../shared/text/lines.ts";
import type { JobSpec } from "./job-folder.ts";
import { createTerminalScreen } from "./terminal-screen.ts";

interface TerminalOptions extends Pick<JobSpec, "cwd" | "env"> {
  socket: string;
  onOutput?(chunk: Uint8Array): void;
}

interface Viewer {
  socket: Socket;
  /** Characters that it has been sent and has not yet drawn. */
  undrawn: number;
  /** It has missed output or a change of size, and is sent the whole screen once it has drawn the rest. */
  isBehind: boolean;
  /** Some of its input came late. The rest of that line could mean something else, so it is dropped too. */
  isLate: boolean;
}

const FIRST_SIZE: TerminalSize = { cols: 80, rows: 24 };
const TICK_MS = 500;
const MOST_UNDRAWN = 64 * 1024;

export function spawnOnTerminal(command: string[], options: TerminalOptions): Bun.Subprocess {
  const viewers = new Set<Viewer>();
  const screen = createTerminalScreen(FIRST_SIZE, { onShown, reply: type });
  const child = Bun.spawn(command, {
    cwd: options.cwd,
    env: options.env,
    terminal: {
      ...FIRST_SIZE,
      data(_, chunk) {
        screen.write(chunk);
        options.onOutput?.(chunk);
      },
    },
  });

  function type(data: string): void {
    if (!child.terminal?.closed) child.terminal?.write(data);
  }

  function send(viewer: Viewer, frame: FromTerminal): void {
    if ("data" in frame) viewer.undrawn += frame.data.length;
    viewer.socket.write(`${JSON.stringify(frame)}\n`);
  }

  function onShown(data: string): void {
    for (const viewer of viewers) {
      viewer.isBehind ||= viewer.undrawn + data.length > MOST_UNDRAWN;
      if (!viewer.isBehind) send(viewer, { type: "output", data, at: Date.now() });
    }
  }

  function sendScreen(viewer: Viewer): void {
    viewer.isBehind = false;
    send(viewer, { type: "screen", data: screen.serialize(), ...screen.size(), at: Date.now() });
  }

  function resize({ cols, rows }: TerminalSize): void {
    if (Bun.deepEquals({ cols, rows }, screen.size()) || child.terminal?.closed) return;
    screen.resize({ cols, rows });
    child.terminal?.resize(cols, rows);
    for (const viewer of viewers) {
      if (viewer.undrawn < MOST_UNDRAWN) sendScreen(viewer);
      else viewer.isBehind = true;
    }
  }

  function receive(viewer: Viewer, frame: ToTerminal): void {
    if (frame.type === "resize") resize(frame);
    if (frame.type === "ping") send(viewer, { type: "pong", at: Date.now() });
    if (frame.type === "drawn") viewer.undrawn = Math.max(0, viewer.undrawn - frame.characters);
    if (frame.type !== "input" || viewer.isLate) return;
    viewer.isLate = Date.now() - frame.at > INPUT_LIFETIME_MS;
    if (viewer.isLate) send(viewer, { type: "late", at: Date.now() });
    else type(frame.data);
  }

  function admit(socket: Socket): void {
    const viewer: Viewer = { socket, undrawn: 0, isBehind: false, isLate: false };
    const split = createLineSplitter();
    const ticking = setInterval(() => {
      if (viewer.isBehind && viewer.undrawn === 0) sendScreen(viewer);
      else send(viewer, { type: "tick", at: Date.now() });
    }, TICK_MS);
    socket.on("data", (chunk: Buffer) => {
      for (const line of split(chunk)) receive(viewer, JSON.parse(line));
    });
    // The relay has died, and the device connects again through the next one.
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      clearInterval(ticking);
      viewers.delete(viewer);
    });
    viewers.add(viewer);
    sendScreen(viewer);
  }

  createServer(admit).listen(options.socket);
  return child;
}
