// HTTP calls to one relay. The service worker uses this file too, so it must not touch the page.
import type { Api } from "../../server/relay.ts";
import { machinePath } from "../../shared/features/peers.ts";
import { type AnswerOf, edenClient, type InputOf, type Routes } from "../../shared/http/client.ts";
import { type ErrorCode, Refusal } from "../../shared/http/errors.ts";
import { inTime } from "./storage.ts";

const TIMEOUT_MS = 8000;
/** A request with a long body gets extra time, enough for a connection this slow. */
const SLOW_BYTES_PER_MS = 10;

export interface RelayAddress {
  /** Begins the name of everything that this device stores for the relay. It must not contain a colon. */
  storageKey: string;
  /** Goes before `/api` in every URL of the relay. It has no slash at its end. */
  basePath: string;
  /** Left out for the home relay. */
  machineId?: string;
}

/** The relay that serves the app. Devices hold data under this key, so it must never change. */
export const HOME_RELAY: RelayAddress = { storageKey: "beckon", basePath: "" };

/** A peer that has granted `devices`, as the home relay passes it through. */
export function peerAddress(machineId: string): RelayAddress {
  return { storageKey: `beckon@${machineId}`, basePath: machinePath(machineId), machineId };
}

/** Without a `machineId`, the home relay's. */
export function addressOf(machineId: string | undefined): RelayAddress {
  return machineId ? peerAddress(machineId) : HOME_RELAY;
}

export function isRefusal(error: unknown, code: ErrorCode): boolean {
  return error instanceof Refusal && error.code === code;
}

/** A route's line, such as "GET /api/cards/:id". Its types are those of the server's own handler and schemas. */
export type Route = keyof Routes<Api>;
export type RouteInput<Line extends Route> = InputOf<Routes<Api>[Line]>;
export type RouteAnswer<Line extends Route> = AnswerOf<Routes<Api>[Line]>;

export type RelayClient = ReturnType<typeof createClient>;

export function createClient(basePath: string) {
  /** Where the browser finds one of the relay's paths. Pictures, downloads, uploads and the socket need this. */
  function url(path: string): string {
    return basePath + path;
  }

  return {
    url,
    /** A request that is given a `signal` does not time out until that has aborted too. */
    request: edenClient<Api>(basePath, fetchWithTimeout),
    /** Eden would send a file as a form, and the route takes its bare bytes. */
    upload: (params: { id: string; uploadId: string }, body: File): Promise<unknown> =>
      edenClient<Api>(basePath, (target, init) => fetchWithTimeout(target, { ...init, body }))(
        "PUT /api/conversations/:id/uploads/:uploadId",
        { params, query: { name: body.name } },
      ),
  };
}

/** Reads the response to a request that was made without a client. */
export function answeredBy(response: Promise<Response>): RelayClient["request"] {
  return edenClient<Api>("", () => inTime(response, TIMEOUT_MS));
}

function fetchWithTimeout(url: string, { signal, ...init }: RequestInit): Promise<Response> {
  const length = init.body instanceof Blob ? init.body.size : String(init.body ?? "").length;
  const timeout = AbortSignal.timeout(TIMEOUT_MS + Math.ceil(length / SLOW_BYTES_PER_MS));
  // Chromium makes a cacheable request wait behind an identical one, even one that hangs.
  return fetch(url, {
    ...init,
    cache: "no-store",
    signal: whenBothAbort(timeout, signal ?? AbortSignal.abort()),
  });
}

function whenBothAbort(first: AbortSignal, second: AbortSignal): AbortSignal {
  const both = new AbortController();
  const check = (): void => {
    if (first.aborted && second.aborted) both.abort(first.reason);
  };
  for (const signal of [first, second]) signal.addEventListener("abort", check);
  return both.signal;
}
