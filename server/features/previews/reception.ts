// Finds which preview a request to the lane is for, and whether it may have it.
import { log } from "../../platform/config/log.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { enter, hasEntered, isFromAnotherPage, isWorkerScript, letLinksPass } from "./borrowed.ts";
import { serveFolder } from "./folder.ts";
import type { Guest } from "./headers.ts";
import { LINK_PATH, originAtHost, readLink, tokenInHost, wildcardOf } from "./origins.ts";
import { pages } from "./pages.ts";
import type { Ports } from "./ports.ts";
import { proxy } from "./proxy.ts";
import type { OpenPreview } from "./registry.ts";
import { proxySocket, type SocketPair } from "./sockets.ts";

export interface ReceptionOptions {
  origins(): string[];
  funnel: boolean;
  previews(): OpenPreview[];
  ports: Ports;
  boundsOf(conversationId: string): Bounds;
}

type Server = Bun.Server<SocketPair>;

/**
 * Bun runs at most 256 fetches at once in a process, and queues the rest. If visitors who hold streams open used
 * them all, the relay could not send a push notification.
 */
const MOST_REQUESTS = 200;
const PATIENCE_MS = 10_000;
const LOOK_EVERY_MS = 20;

/** The handler gives nothing for a request that has become a WebSocket. */
export function createReception(
  options: ReceptionOptions,
): (request: Request, server: Server) => Promise<Response | undefined> {
  const { previews, ports, boundsOf } = options;
  const untilRoom = createTurnstile();

  function underWildcard(request: Request, wildcard: string): Guest | Response {
    const token = hostsOf(request)
      .map((host) => tokenInHost(wildcard, host))
      .find(Boolean);
    const preview = previews().find((each) => each.token === token);
    if (!preview) return pages.unknown();
    return { request, preview, origin: wildcard.replace("*", preview.token), borrowed: false };
  }

  function atBorrowedOrigin(request: Request, origins: string[]): Guest | Response {
    const named = hostsOf(request)
      .map((host) => originAtHost(origins, host))
      .find(Boolean);
    const origin = origins.length === 1 ? origins[0] : named;
    const preview = origin && previews().find((each) => each.origin === origin);
    if (!origin || !preview) return pages.unknown();

    const guest = { request, preview, origin, borrowed: true };
    const url = new URL(request.url);
    if (url.pathname.startsWith(LINK_PATH)) {
      const { token, page } = readLink(url);
      return token === preview.token ? enter(guest, page, previews()) : pages.unknown();
    }
    if (!hasEntered(guest)) return pages.unknown();
    return isFromAnotherPage(guest) ? pages.foreign() : guest;
  }

  async function serve(guest: Guest, server: Server): Promise<Response | undefined> {
    const { request, preview } = guest;
    // A stream of events may be silent for hours.
    server.timeout(request, 0);
    if (preview.dir === undefined && request.headers.get("upgrade")?.toLowerCase() === "websocket") {
      return proxySocket(guest, preview.port, ports, server);
    }
    if (!(await untilRoom(server))) return pages.busy();
    const respond = (): Promise<Response> =>
      preview.dir === undefined
        ? proxy(guest, preview.port, ports)
        : serveFolder(guest, preview.dir, boundsOf(preview.conversationId));
    return guest.borrowed && isWorkerScript(request) ? letLinksPass(request, respond) : respond();
  }

  return async (request, server) => {
    try {
      if (request.headers.has("tailscale-funnel-request") && !options.funnel) return pages.notForFunnel();
      const origins = options.origins();
      const wildcard = wildcardOf(origins);
      const found = wildcard ? underWildcard(request, wildcard) : atBorrowedOrigin(request, origins);
      return found instanceof Response ? found : await serve(found, server);
    } catch (error) {
      log("The preview lane could not answer a request", error);
      return pages.fault();
    }
  };
}

/** Some tunnels put their own target in Host. Either header can only name a preview, never open it. */
function hostsOf({ headers }: Request): string[] {
  return [headers.get("host") ?? "", headers.get("x-forwarded-host") ?? ""];
}

/**
 * The function resolves when a request may go on, or with false if there was no room in time.
 * It looks again and again because the server has no event for a response that has ended.
 */
function createTurnstile(): (server: { pendingRequests: number }) => Promise<boolean> {
  let waiting = 0;
  return async (server) => {
    const hasRoom = (): boolean => server.pendingRequests - waiting < MOST_REQUESTS;
    const deadline = Date.now() + PATIENCE_MS;
    waiting += 1;
    while (!hasRoom() && Date.now() < deadline) await Bun.sleep(LOOK_EVERY_MS);
    const mayPass = hasRoom();
    waiting -= 1;
    return mayPass;
  };
}
