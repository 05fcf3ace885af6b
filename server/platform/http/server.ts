import { Elysia, type HTTPHeaders, ParseError, ValidationError } from "elysia";
import { type ErrorBody, errorStatus, hasCode, Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { OWN_HEADER } from "../../../shared/http/own-header.ts";
import { isKeptPrivate, permissionRemedy } from "../causes.ts";
import { log } from "../config/log.ts";
import { explainStorageFault } from "../config/storage-faults.ts";
import { visitorAddress } from "./addresses.ts";
import { serveControlSocket } from "./control-socket.ts";
import { jsonResponse } from "./encoding.ts";
import { invalidFields } from "./input.ts";
import { type Access, type Admission, type Admit, accessRules, type Caller } from "./routes.ts";

export interface IncomingRequest {
  request: Request;
  access: Access;
  address: string;
  onControlSocket: boolean;
  responseHeaders: HTTPHeaders;
}

interface HttpOptions {
  host: string;
  port: number;
  controlSocket: string;
  trustedProxies(): string[];
  /** Called before a request that deletes or stops something, which must work on a full disk too. */
  makeRoom(): void;
  /** Throws a Refusal for a request that may not be served at all. */
  identify(incoming: IncomingRequest): Caller;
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

const SOCKET_EXTENSIONS = "sec-websocket-extensions";

const WEBSOCKET = {
  maxPayloadLength: limits.socketFrameBytes,
  idleTimeout: 120,
  sendPings: false,
  // Streamed chunks are small and alike, so each socket compresses a frame against its earlier ones.
  perMessageDeflate: { compress: "128KB", decompress: "shared" },
  // A reader that falls this far behind is cut off, and catches up by its cursor.
  backpressureLimit: 16 * 1024 * 1024,
  closeOnBackpressureLimit: true,
} as const;

/** Serves the plugins that are added to `app`, both on the network and on the control socket. */
export function createHttpServer(options: HttpOptions) {
  const controlRequests = new WeakSet<Request>();
  const admissions = new WeakMap<Request, Admission>();
  let control: { stop(): Promise<void> } | undefined;

  const admit: Admit = (request, access, responseHeaders) =>
    admissions.getOrInsertComputed(request, () => {
      const onControlSocket = controlRequests.has(request);
      const peer = onControlSocket ? "control" : (app.server?.requestIP(request)?.address ?? "unknown");
      const address = visitorAddress(request, peer, options.trustedProxies());
      const caller = options.identify({ request, access, address, onControlSocket, responseHeaders });
      checkAccess(caller, access);
      if (request.method === "DELETE" || /\/(stop|shutdown)$/.test(requestLine(request))) options.makeRoom();
      declineCompression(request);
      return { caller, address };
    });

  const app = new Elysia({
    websocket: WEBSOCKET,
    // Elysia's own router serves the control socket in any case, so Bun's would be a second one.
    systemRouter: false,
    // Otherwise it looks for the path after the host's fourth character, and finds no route on "http://pi".
    handler: { standardHostname: false },
  })
    .decorate("admit", admit)
    .onError(({ code, error, request }) => {
      const unknown = `There is no route ${requestLine(request)}. See docs/routes.md.`;
      return errorResponse(code === "NOT_FOUND" ? new Refusal("not_found", unknown) : error, request);
    })
    .mapResponse(async ({ request, responseValue, set }) => {
      // Elysia awaits a handler only if its source looks asynchronous. A socket's upgrade returns nothing.
      const answer = (await responseValue) ?? null;
      const response = answer instanceof Response ? answer : await jsonResponse(request, answer);
      const added = set.headers;
      // Left there, they would make Elysia copy the response as a stream, and a file would lose its length.
      set.headers = {};
      return withHeaders(response, added);
    });

  return {
    app,
    /** The port that it listens on. With port 0, that is known only after `listen`. */
    port: (): number => app.server?.port ?? options.port,
    listen(): void {
      const unguarded = app.routes.find(({ hooks }) => !hooks.detail?.security);
      if (unguarded) throw new Error(`${unguarded.method} ${unguarded.path} declares no access rule`);
      try {
        // Bun counts a request that is still being worked on as idle, and an import may take two minutes.
        app.listen({ hostname: options.host, port: options.port, reusePort: false, idleTimeout: 150 });
      } catch (error) {
        throw explainListenError(error, options);
      }
      control = serveControlSocket(options.controlSocket, (request) => {
        controlRequests.add(request);
        return app.handle(request);
      });
    },
    async stop(): Promise<void> {
      await Promise.all([app.server?.stop(true), control?.stop()]);
    },
  };
}

/** A browser always offers to compress a socket, and some then fail at it. Only the address can ask for none. */
function declineCompression({ url, headers }: Request): void {
  if (headers.has(SOCKET_EXTENSIONS) && new URL(url).searchParams.get("compress") === "no")
    headers.set(SOCKET_EXTENSIONS, "none");
}

function checkAccess({ role }: Caller, access: Access): void {
  const { roles, who }: { roles: Caller["role"][]; who: string } = accessRules[access];
  if (roles.includes(role)) return;
  if (role !== "nobody") throw new Refusal("forbidden", `This route is only for ${who}.`);
  throw new Refusal("unauthorized", "Sign in with a link from `beckon link`, or send a bearer token.");
}

function withHeaders(response: Response, added: HTTPHeaders): Response {
  for (const [name, value] of Object.entries({ ...DEFAULT_HEADERS, ...added })) {
    if (!response.headers.has(name)) response.headers.set(name, String(value));
  }
  return response;
}

function errorResponse(error: unknown, request: Request): Response {
  const { code, message, details } = refusalFor(error, request);
  const body: ErrorBody = { error: { code, message, ...details } };
  const headers: HTTPHeaders = details.retryAfterSeconds
    ? { "retry-after": `${details.retryAfterSeconds}` }
    : {};
  return withHeaders(Response.json(body, { status: errorStatus[code] }), headers);
}

function refusalFor(error: unknown, request: Request): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof ParseError) return refusalFor(error.cause, request);
  if (error instanceof ValidationError) return invalidFields(error.all);
  if (isKeptPrivate(error))
    return new Refusal("forbidden", `The relay may not use ${error.path}. ${permissionRemedy(error)}.`);
  log(`${requestLine(request)} failed`, error);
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
