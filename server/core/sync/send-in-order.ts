// Compressing a frame blocks the relay, and a large one is compressed anew for each socket. So each waits until other
// requests have been served, and all later frames wait behind it.
import { pace } from "../../platform/pace.ts";

type Socket = Pick<Bun.ServerWebSocket, "sendText">;

const LARGE_CHARACTERS = 100_000;
const waiting: [Socket, string][] = [];

export function sendInOrder(socket: Socket, text: string): void {
  if (waiting.length === 0 && text.length < LARGE_CHARACTERS) socket.sendText(text, true);
  else if (waiting.push([socket, text]) === 1) void sendWaiting();
}

async function sendWaiting(): Promise<void> {
  while (waiting.length > 0) {
    await pace();
    const [socket, text] = waiting.shift() ?? [];
    if (text) socket?.sendText(text, true);
  }
}
