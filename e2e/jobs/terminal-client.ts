import { Terminal } from "@xterm/headless";
import type { FromTerminal, ToTerminal } from "../../shared/features/jobs.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

/** A device's view of a job's terminal, without a browser. It resolves once the screen is in. */
export function openTerminal(
  relay: TestRelay,
  jobId: string,
  headers: Record<string, string> = { authorization: `Bearer ${relay.token}` },
) {
  return until(
    () => connect(`${relay.url.replace("http", "ws")}/api/jobs/${jobId}/terminal`, headers),
    "a terminal",
  );
}

async function connect(url: string, headers: Record<string, string>) {
  const socket = new WebSocket(url, { headers });
  const xterm = new Terminal({ allowProposedApi: true });
  const frames: FromTerminal[] = [];
  const send = (frame: ToTerminal): void => socket.send(JSON.stringify(frame));
  const closed = new Promise<number>((resolve) =>
    socket.addEventListener("close", ({ code }) => resolve(code)),
  );
  const device = { draws: true };
  socket.addEventListener("message", ({ data }) => {
    const frame: FromTerminal = JSON.parse(data);
    frames.push(frame);
    if (frame.type === "screen") xterm.write("\x1bc", () => xterm.resize(frame.cols, frame.rows));
    if ("data" in frame && device.draws)
      xterm.write(frame.data, () => send({ type: "drawn", characters: frame.data.length }));
  });
  await until(() => frames.length > 0 || socket.readyState === WebSocket.CLOSED);

  function text(): string {
    const { active } = xterm.buffer;
    return Array.from({ length: active.length }, (_, row) =>
      active.getLine(row).translateToString(true),
    ).join("\n");
  }

  return (
    frames.length > 0 &&
    Object.assign(device, {
      frames,
      closed,
      send,
      text,
      type: (data: string, at = frames.at(-1).at): void => send({ type: "input", data, at }),
      shows: (wanted: string) => until(() => text().includes(wanted), `the terminal to show ${wanted}`),
      [Symbol.dispose]: () => socket.close(),
    })
  );
}
