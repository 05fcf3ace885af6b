import { readLines } from "../../../shared/text/lines.ts";
import type { Bridge } from "./bridge-core.ts";
import { errorFrame, PARSE_ERROR, parseFrame, type RpcFrame } from "./rpc.ts";

/** Serves a bridge on standard input and output, until the input ends. */
export async function serveBridgeOverStdio(bridge: Bridge): Promise<void> {
  for await (const line of readLines(Bun.stdin.stream())) {
    if (line.trim() === "") continue;
    const frame = parseFrame(line);
    if (frame?.method === "notifications/initialized") void bridge.follow(write);
    else if (frame) void bridge.receive(frame, write);
    else await write(errorFrame(null, PARSE_ERROR, "Send one JSON-RPC frame on each line."));
  }
}

function write(frame: RpcFrame): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(`${JSON.stringify(frame)}\n`, (error) => (error ? reject(error) : resolve()));
  });
}
