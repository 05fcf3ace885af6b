import { Refusal } from "../../../shared/http/errors.ts";
import { logged } from "../config/log.ts";
import type { Config } from "../config/schema.ts";
import type { Caller } from "../http/routes.ts";
import type { IncomingRequest } from "../http/server.ts";
import { passedCaller } from "./acting-device.ts";
import type { Credential, Credentials } from "./credentials.ts";
import type { DeviceCookie } from "./device-cookie.ts";
import { createGuesses } from "./guesses.ts";
import { checkHost, isFromAnotherOrigin } from "./origins.ts";

const SEEN_PRECISION_MS = 60_000;
const NOBODY: Caller = { role: "nobody", id: "", name: "nobody" };
const HOST: Caller = { role: "host", id: "", name: "the command line" };

interface IdentifyOptions {
  credentials: Credentials;
  cookie: DeviceCookie;
  config(): Config;
}

/**
 * Identifies the caller. Connecting from loopback proves nothing. Connecting to the control socket does,
 * because only the owner can open it.
 */
export function createIdentify({
  credentials,
  cookie,
  config,
}: IdentifyOptions): (incoming: IncomingRequest) => Caller {
  // Counted apart from sign-in, so that a script with a stale token does not lock the owner out.
  const guesses = createGuesses();

  function byToken(token: string, { request, address }: IncomingRequest): Caller {
    const credential = credentials.find(token);
    if (credential && credential.role !== "device") {
      noteVisit(credential);
      return callerOf(credential, request);
    }
    guesses.check(address);
    guesses.wrong(address);
    throw new Refusal(
      "unauthorized",
      "That token is wrong or was revoked. Make one with `beckon token create`.",
    );
  }

  function byCookie({ request, responseHeaders }: IncomingRequest): Caller {
    for (const secret of cookie.readAll(request)) {
      const credential = credentials.find(secret);
      if (credential?.role !== "device") continue;
      if (noteVisit(credential)) responseHeaders["set-cookie"] = cookie.header(request, secret);
      return callerOf(credential, request);
    }
    return NOBODY;
  }

  /**
   * Updates `lastSeenAt` at most once a minute, and returns true if it was due. A failed write is only
   * logged, so that the owner can still read when the disk is full.
   */
  function noteVisit({ id, lastSeenAt }: Credential): boolean {
    const isDue = Date.now() - lastSeenAt >= SEEN_PRECISION_MS;
    if (isDue) logged("noting a visit", credentials.markSeen)(id);
    return isDue;
  }

  return (incoming) => {
    const { request, access, onControlSocket } = incoming;
    const token = /^Bearer\s+(\S+)/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (onControlSocket) return token ? byToken(token, incoming) : HOST;

    checkHost(request, config());
    // Any site may link to the app, so reading an open route skips the origin check.
    // So does a share, which has no origin, and of which the relay reads nothing.
    const onlyReads =
      ["GET", "HEAD"].includes(request.method) || URL.parse(request.url)?.pathname === "/share";
    if (access === "open" && onlyReads) return NOBODY;
    if (isFromAnotherOrigin(request, config())) {
      throw new Refusal("forbidden", "A page of another origin may not use this relay. Open the app itself.");
    }
    return token ? byToken(token, incoming) : byCookie(incoming);
  };
}

function callerOf({ role, id, name, conversationId }: Credential, request: Request): Caller {
  if (role === "peer_devices") return passedCaller({ id, name }, request);
  return role === "agent" ? { role, id, name, conversationId: conversationId ?? "" } : { role, id, name };
}
