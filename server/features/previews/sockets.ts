// Proxies WebSockets. When one side reads slowly, the other is paused, so that the relay's buffers stay
// small.
import { BUFFERED_BYTES, GOING_AWAY, pauseUntilDrained, sendable } from "../../platform/http/socket-proxy.ts";
import { headersForApp, type Visit } from "./headers.ts";
import { pages } from "./pages.ts";
import type { Ports } from "./ports.ts";

export interface SocketPair {
  app: WebSocket;
  closed: AbortSignal;
}

const OPEN_TIMEOUT_MS = 10_000;
const MESSAGE_BYTES = 64 * 1024 * 1024;

/** Connects to the app first, since the browser must be told which subprotocol the app chose. */
export async function proxySocket(
  visit: Visit,
  port: number,
  ports: Ports,
  server: Bun.Server<SocketPair>,
): Promise<Response | undefined> {
  const { request, preview } = visit;
  const address = await ports.probe(port);
  if (!address) return pages.offline(request, port);

  const headers = [...headersForApp(visit, port)].filter(([name]) => !name.startsWith("sec-websocket-"));
  const { pathname, search } = new URL(request.url);
  const app = new WebSocket(`ws://${address}${pathname}${search}`, {
    headers: Object.fromEntries(headers),
    protocols: request.headers.get("sec-websocket-protocol")?.match(/[^,\s]+/g) ?? [],
    perMessageDeflate: false,
  });
  app.binaryType = "arraybuffer";

  const { promise, resolve } = Promise.withResolvers<boolean>();
  const timer = setTimeout(resolve, OPEN_TIMEOUT_MS, false);
  app.onclose = () => resolve(false);
  // Upgrading within this event puts the listeners in place before the app's first message.
  app.onopen = () => {
    const chosen = app.protocol ? { "sec-websocket-protocol": app.protocol } : undefined;
    const data = { app, closed: preview.closed };
    resolve(!preview.closed.aborted && server.upgrade(request, { data, headers: chosen }));
  };
  const upgraded = await promise;
  clearTimeout(timer);
  if (upgraded) return undefined;
  app.terminate();
  return pages.offline(request, port);
}

export const socketHandlers: Bun.WebSocketHandler<SocketPair> = {
  maxPayloadLength: MESSAGE_BYTES,
  backpressureLimit: 2 * MESSAGE_BYTES,
  closeOnBackpressureLimit: true,

  open(browser) {
    const { app, closed } = browser.data;
    const cut = (): void => browser.close(GOING_AWAY, "The preview was closed");
    closed.addEventListener("abort", cut);
    app.onmessage = ({ data }) => {
      browser.send(data);
      if (browser.getBufferedAmount() > BUFFERED_BYTES) app.pause();
    };
    app.onclose = ({ code, reason }) => {
      closed.removeEventListener("abort", cut);
      browser.close(sendable(code), reason);
    };
  },
  drain: (browser) => void browser.data.app.resume(),
  message(browser, message) {
    const { app } = browser.data;
    if (app.readyState !== WebSocket.OPEN) return;
    app.send(message);
    if (app.bufferedAmount > BUFFERED_BYTES) pauseUntilDrained(browser, app);
  },
  close({ data: { app } }, code, reason) {
    app.resume();
    app.close(sendable(code), reason);
  },
};
