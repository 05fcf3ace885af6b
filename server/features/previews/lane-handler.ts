// Handles a request to the lane: finds its preview, checks access, and passes it to the folder or the port.
import { log } from "../../platform/config/log.ts";
import type { Bounds } from "../../platform/files/confine.ts";
import { serveFolder } from "./folder.ts";
import type { Visit } from "./headers.ts";
import { LINK_PATH, originAtHost, readLink, tokenInHost, wildcardOf } from "./origins.ts";
import { pages } from "./pages.ts";
import {
  hasAccessCookie,
  isFromAnotherPage,
  isWorkerScript,
  openLink,
  withLinkBypass,
} from "./pooled-origin.ts";
import type { Ports } from "./ports.ts";
import { proxy } from "./proxy.ts";
import type { OpenPreview } from "./registry.ts";
import { proxySocket, type SocketPair } from "./sockets.ts";

export interface LaneHandlerOptions {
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
const QUEUE_TIMEOUT_MS = 10_000;
const POLL_MS = 20;

/** The handler returns undefined for a request that was upgraded to a WebSocket. */
export function createLaneHandler(
  options: LaneHandlerOptions,
): (request: Request, server: Server) => Promise<Response | undefined> {
  const { previews, ports, boundsOf } = options;
  const waitForRoom = createRequestLimiter();

  function underWildcard(request: Request, wildcard: string): Visit | Response {
    const token = hostsOf(request)
      .map((host) => tokenInHost(wildcard, host))
      .find(Boolean);
    const preview = previews().find((each) => each.token === token);
    if (!preview) return pages.unknown();
    return { request, preview, origin: wildcard.replace("*", preview.token), pooled: false };
  }

  function atPooledOrigin(request: Request, origins: string[]): Visit | Response {
    const named = hostsOf(request)
      .map((host) => originAtHost(origins, host))
      .find(Boolean);
    const origin = origins.length === 1 ? origins[0] : named;
    const preview = origin && previews().find((each) => each.origin === origin);
    if (!origin || !preview) return pages.unknown();

    const visit = { request, preview, origin, pooled: true };
    const url = new URL(request.url);
    if (url.pathname.startsWith(LINK_PATH)) {
      const { token, page } = readLink(url);
      return token === preview.token ? openLink(visit, page, previews()) : pages.unknown();
    }
    if (!hasAccessCookie(visit)) return pages.unknown();
    return isFromAnotherPage(visit) ? pages.foreign() : visit;
  }

  async function serve(visit: Visit, server: Server): Promise<Response | undefined> {
    const { request, preview } = visit;
    // No idle timeout, since an event stream may be silent for hours.
    server.timeout(request, 0);
    if (preview.dir === undefined && request.headers.get("upgrade")?.toLowerCase() === "websocket") {
      return proxySocket(visit, preview.port, ports, server);
    }
    if (!(await waitForRoom(server))) return pages.busy();
    const respond = (): Promise<Response> =>
      preview.dir === undefined
        ? proxy(visit, preview.port, ports)
        : serveFolder(visit, preview.dir, boundsOf(preview.conversationId));
    return visit.pooled && isWorkerScript(request) ? withLinkBypass(request, respond) : respond();
  }

  return async (request, server) => {
    try {
      if (request.headers.has("tailscale-funnel-request") && !options.funnel) return pages.notForFunnel();
      const origins = options.origins();
      const wildcard = wildcardOf(origins);
      const found = wildcard ? underWildcard(request, wildcard) : atPooledOrigin(request, origins);
      return found instanceof Response ? found : await serve(found, server);
    } catch (error) {
      log("The preview lane could not answer a request", error);
      return pages.fault();
    }
  };
}

/**
 * Some tunnels rewrite Host and put the original in X-Forwarded-Host. Trusting either is safe, because access
 * still takes the preview's token.
 */
function hostsOf({ headers }: Request): string[] {
  return [headers.get("host") ?? "", headers.get("x-forwarded-host") ?? ""];
}

/**
 * Returns a function that waits until there is room for a request, and resolves to false if that takes too
 * long. It polls, because the server has no event for the end of a response.
 */
function createRequestLimiter(): (server: { pendingRequests: number }) => Promise<boolean> {
  let waiting = 0;
  return async (server) => {
    const hasRoom = (): boolean => server.pendingRequests - waiting < MOST_REQUESTS;
    const deadline = Date.now() + QUEUE_TIMEOUT_MS;
    waiting += 1;
    while (!hasRoom() && Date.now() < deadline) await Bun.sleep(POLL_MS);
    const mayPass = hasRoom();
    waiting -= 1;
    return mayPass;
  };
}
