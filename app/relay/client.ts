// HTTP calls to one relay. The service worker uses this file too, so it must not touch the page.
import { type AnswerOf, type CallOptions, type Endpoint, requestLine } from "../../shared/http/api.ts";
import { type ErrorBody, type ErrorCode, Refusal } from "../../shared/http/errors.ts";

const TIMEOUT_MS = 8000;
/** A request with a long body gets extra time, enough for a connection this slow. */
const SLOW_BYTES_PER_MS = 10;

export interface RelayAddress {
  /** Begins the name of everything that this device stores for the relay. It must not contain a colon. */
  storageKey: string;
  /** Goes before `/api` in every URL of the relay. It has no slash at its end. */
  basePath: string;
}

/** The relay that serves the app. Devices hold data under this key, so it must never change. */
export const HOME_RELAY: RelayAddress = { storageKey: "beckon", basePath: "" };

/** No answer came from the relay. The request may have arrived all the same. */
export class Unreachable extends Error {
  constructor(cause: unknown) {
    super("The relay cannot be reached. Check your connection, and that Beckon is running.", { cause });
  }
}

export function isRefusal(error: unknown, code: ErrorCode): boolean {
  return error instanceof Refusal && error.code === code;
}

export type RelayClient = ReturnType<typeof createClient>;

export function createClient(basePath: string) {
  /** Where the browser finds one of the relay's paths. Pictures, downloads, uploads and the socket need this. */
  function url(path: string): string {
    return basePath + path;
  }

  /**
   * Throws a `Refusal` when the relay answers with an error, and `Unreachable` when it does not answer.
   * With `keepWaiting`, the request does not time out until that signal has aborted too.
   */
  async function request<E extends Endpoint>(
    endpoint: E,
    options: CallOptions<E> = {},
    keepWaiting: AbortSignal = AbortSignal.abort(),
  ): Promise<AnswerOf<E>> {
    const { method, path } = requestLine(endpoint, options);
    const body = options.body && JSON.stringify(options.body);
    const limit = AbortSignal.timeout(TIMEOUT_MS + Math.ceil((body?.length ?? 0) / SLOW_BYTES_PER_MS));
    let response: Response;
    let answer: unknown;
    try {
      response = await fetch(url(path), {
        method,
        body,
        headers: body ? { "Content-Type": "application/json" } : {},
        // Chromium makes a cacheable request wait behind an identical one, even one that hangs.
        cache: "no-store",
        signal: whenBothAbort(limit, keepWaiting),
      });
      answer = await response.json();
    } catch (cause) {
      throw new Unreachable(cause);
    }
    if (response.ok) return answer as AnswerOf<E>;

    const error = (answer as Partial<ErrorBody> | null)?.error;
    // An error of any other shape comes from a tunnel or a proxy on the way.
    if (typeof error?.code !== "string") throw new Unreachable(answer);
    const { code, message, ...details } = error;
    throw new Refusal(code, message, details);
  }

  return { url, request };
}

function whenBothAbort(first: AbortSignal, second: AbortSignal): AbortSignal {
  const both = new AbortController();
  const check = (): void => {
    if (first.aborted && second.aborted) both.abort(first.reason);
  };
  for (const signal of [first, second]) signal.addEventListener("abort", check);
  return both.signal;
}
