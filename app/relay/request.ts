// Shared with the service worker, so nothing here may touch the page.
import { type AnswerOf, type CallOptions, type Endpoint, requestLine } from "../../shared/http/api.ts";
import { type ErrorBody, type ErrorCode, Refusal } from "../../shared/http/errors.ts";

const TIMEOUT_MS = 8000;
/** The slowest upload that a long prompt is given time for. */
const SLOW_BYTES_PER_MS = 10;

/** No answer came from the relay. The request may have arrived all the same. */
export class Unreachable extends Error {
  constructor(cause: unknown) {
    super("The relay cannot be reached. Check your connection, and that Beckon is running.", { cause });
  }
}

/**
 * Calls the relay. Throws a `Refusal` when it says no, and `Unreachable` when it says nothing.
 * Given `patience`, it waits past its usual time limit, until that aborts.
 */
export async function request<E extends Endpoint>(
  endpoint: E,
  options: CallOptions<E> = {},
  patience: AbortSignal = AbortSignal.abort(),
): Promise<AnswerOf<E>> {
  const { method, path } = requestLine(endpoint, options);
  const body = options.body && JSON.stringify(options.body);
  const limit = AbortSignal.timeout(TIMEOUT_MS + Math.ceil((body?.length ?? 0) / SLOW_BYTES_PER_MS));
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(path, {
      method,
      body,
      headers: body ? { "Content-Type": "application/json" } : {},
      // Chromium makes a cacheable request wait behind an identical one, even one that hangs.
      cache: "no-store",
      signal: whenBothAbort(limit, patience),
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

function whenBothAbort(first: AbortSignal, second: AbortSignal): AbortSignal {
  const both = new AbortController();
  const check = (): void => {
    if (first.aborted && second.aborted) both.abort(first.reason);
  };
  for (const signal of [first, second]) signal.addEventListener("abort", check);
  return both.signal;
}

export function isRefusal(error: unknown, code: ErrorCode): boolean {
  return error instanceof Refusal && error.code === code;
}
