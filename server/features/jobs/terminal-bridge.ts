// The relay's side of a terminal. It checks a device's frames and passes them on, and neither keeps nor logs them.
import { createConnection } from "node:net";
import * as z from "zod";
import { MOST_TERMINAL_SIZE, type ToTerminal } from "../../../shared/features/jobs.ts";
import { hasCode } from "../../../shared/http/errors.ts";
import { createLineSplitter } from "../../../shared/text/lines.ts";
import { log } from "../../platform/config/log.ts";

export type DeviceSocket = Pick<Bun.ServerWebSocket, "sendText" | "close">;
export type Bridge = ReturnType<typeof openBridge>;

const CLOSE_BAD_FRAME = 1008;

const frameSchema: z.ZodType<ToTerminal> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("input"), data: z.string(), at: z.number() }),
  z.object({
    type: z.literal("resize"),
    cols: z.int().min(2).max(MOST_TERMINAL_SIZE.cols),
    rows: z.int().min(1).max(MOST_TERMINAL_SIZE.rows),
  }),
  z.object({ type: z.literal("drawn"), characters: z.int().min(0) }),
  z.object({ type: z.literal("ping") }),
]);

/** Closes the device's socket when the terminal ends, or if it is not there yet. */
export function openBridge(device: DeviceSocket, terminalSocket: string) {
  const split = createLineSplitter();
  const terminal = createConnection(terminalSocket)
    .on("data", (chunk: Buffer) => {
      for (const line of split(chunk)) device.sendText(line, true);
    })
    .on("error", (error) => {
      if (!hasCode(error, "ENOENT", "ECONNREFUSED", "ECONNRESET", "EPIPE")) log("Lost a terminal", error);
    })
    .on("close", () => device.close());

  return {
    pass(message: unknown): void {
      const frame = frameSchema.safeParse(message).data;
      if (!frame) device.close(CLOSE_BAD_FRAME, "Not a frame of this protocol: see docs/jobs.md");
      else if (terminal.writable) terminal.write(`${JSON.stringify(frame)}\n`);
    },
    close: (): void => void terminal.destroy(),
  };
}
