import { Elysia } from "elysia";
import { type ErrorBody, errorStatus, hasCode, Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { OWN_HEADER } from "../../../shared/http/own-header.ts";
import { log } from "../config/log.ts";
import { explainStorageFault } from "../config/storage-faults.ts";
import { serveControlSocket } from "./control-socket.ts";
import { weighForwarding } from "./forwarded.ts";
import { type Access, admitted, type Caller, type Route, type Visit } from "./route.ts";
import { mountSocket, type SocketRoute } from "./socket.ts";

export interface Arrival {
  request: Request;
  access: Access;
  address: string;
  onControlSocket: boolean;
  headers: Headers;
}

export interface HttpOptions {
  host: string;
  port: number;
  controlSocket: string;
  routes: Route[];
  socket: SocketRoute;
  trustedProxies?(): string[];
  /** Called before a request that deletes or stops something, which must work on a full disk too. */
  makeRoom?(): void;
  /** Throws a Refusal for a request that may not be served at all. */
  identify(arrival: Arrival): Caller;
}

export interface HttpServer {
  port: number;
  stop(): Promise<void>;
}

/** Unless a route sets its own. */
const DEFAULT_HEADERS = {
  [OWN_HEADER]: "relay",
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** Serves the same routes on the network and on the control socket. */
export function serveHttp(options: HttpOptions): HttpServer {
  const controlRequests = new WeakSet<Request>();
  const app = new Elysia({
    websocket: {
      maxPayloadLength: limits.socketFrameBytes,
      idleTimeout: 120,
      sendPings: false,
      // Streamed chunks are small and alike, so each socket keeps what its earlier frames said.
      perMessageDeflate: { compress: "128KB", decompress: "shared" },
      // A reader that falls this far behind is cut off, and catches up by its cursor.
      backpressureLimit: 16 * 1024 * 1024,
      closeOnBackpressureLimit: true,
    },
  });

  function admit(request: Request, access: Access, headers: Headers): Omit<Visit, "params"> {
    const onControlSocket = controlRequests.has(request);
    const peer = onControlSocket ? "control" : (app.server?.requestIP(request)?.address ?? "unknown");
    const address = weighForwarding(request, peer, options.trustedProxies?.() ?? []);
    const caller = options.identify({ request, access, address, onControlSocket, headers });
    const roles: readonly Caller["role"][] = admitted[access];
    if (!roles.includes(caller.role)) throw refuseCaller(caller, access);
    return { request, caller, address, headers };
  }

  async function serve(
    route: Route,
    request: Request,
    params: Record<string, string> = {},
  ): Promise<Response> {
    const headers = new Headers();
    try {
      const visit = admit(request, route.access, headers);
      if (route.method === "DELETE" || /\/(stop|shutdown)$/.test(route.path)) options.makeRoom?.();
      return finish(await route.handle({ ...visit, params }), headers);
    } catch (error) {
      return failure(error, request);
    }
  }

  app.onError(({ code, error, request }) => {
    const unknown = new Refusal("not_found", `There is no route ${requestLine(request)}. See docs/api.md.`);
    return failure(code === "NOT_FOUND" ? unknown : error, request);
  });
  for (const route of options.routes) {
    if (!Object.hasOwn(admitted, route.access))
      throw new Error(`${route.method} ${route.path} declares no access rule`);
    app.route(route.method, route.path, ({ request, params }) => serve(route, request, params), {
      parse: "none",
    });
  }
  mountSocket(app, options.socket, (request, headers) => admit(request, options.socket.access, headers));

  try {
    // Bun counts a request that is still being worked on as idle, and an import may take two minutes.
    app.listen({ hostname: options.host, port: options.port, reusePort: false, idleTimeout: 150 });
  } catch (error) {
    throw explainListenError(error, options);
  }

  const control = serveControlSocket(options.controlSocket, (request) => {
    controlRequests.add(request);
    return app.handle(request);
  });

  return {
    port: app.server?.port ?? options.port,
    async stop() {
      await Promise.all([app.server?.stop(true), control.stop()]);
    },
  };
}

function refuseCaller(caller: Caller, access: Access): Refusal {
  if (caller.role === "nobody") {
    return new Refusal("unauthorized", "Sign in with a link from `beckon link`, or send a bearer token.");
  }
  const needed = {
    open: "anyone",
    owner: "the owner: a signed-in device or an owner token",
    device: "a signed-in device",
    agent: "an agent token, from `beckon token create --role agent`",
    peer: "a paired relay",
    host: "the `beckon` command on the relay's machine",
  }[access];
  return new Refusal("forbidden", `This route is only for ${needed}.`);
}

function finish(response: Response, added: Headers): Response {
  for (const [name, value] of [...added, ...Object.entries(DEFAULT_HEADERS)]) {
    if (!response.headers.has(name)) response.headers.set(name, value);
  }
  return response;
}

function failure(error: unknown, request: Request): Response {
  if (!(error instanceof Refusal)) log(`${requestLine(request)} failed`, error);
  const { code, message, details } = error instanceof Refusal ? error : explainFault(error);
  const body: ErrorBody = { error: { code, message, ...details } };
  const headers = new Headers();
  if (details.retryAfterSeconds) headers.set("retry-after", String(details.retryAfterSeconds));
  return finish(Response.json(body, { status: errorStatus[code] }), headers);
}

function explainFault(error: unknown): Refusal {
  const unknown = "The relay could not do that. `beckon logs` says why.";
  return new Refusal("internal", explainStorageFault(error) ?? unknown);
}

function explainListenError(error: unknown, { host, port }: HttpOptions): unknown {
  if (!hasCode(error, "EADDRINUSE", "EACCES", "EADDRNOTAVAIL", "ENOTFOUND")) return error;
  const cause = hasCode(error, "EADDRINUSE") ? "is already in use" : "is not available";
  const remedy =
    'Free it, or choose another with BECKON_PORT and BECKON_HOST, or "port" and "host" in config.json.';
  return new Refusal("conflict", `Port ${port} on ${host} ${cause}. ${remedy}`);
}

function requestLine(request: Request): string {
  return `${request.method} ${URL.parse(request.url)?.pathname ?? ""}`;
}
