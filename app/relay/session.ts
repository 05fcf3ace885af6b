import { signal } from "@preact/signals";
import type { AnswerOf, CallOptions, Endpoint } from "../../shared/http/api.ts";
import { isRefusal, request } from "./request.ts";

/** True only once the relay has said so. A device that cannot reach it still counts as signed in. */
export const signedOut = signal(false);

export const connection = signal<"connecting" | "live" | "offline">("connecting");

/** Why the relay, though it can be reached, could not show or store something. */
export const relayFault = signal<string | undefined>(undefined);

/** Longer than the relay gives its slowest work, which is importing an agent's history. */
const LONGEST_CALL_MS = 150_000;

let signIns = 0;

export function markSignedIn(): void {
  signIns += 1;
  signedOut.value = false;
}

/**
 * Call it before a request, and give the request's failure to the function that it returns.
 * A refusal that was already on its way when the owner signed in does not sign them out again.
 */
export function watchSignIn(): (failure: unknown) => void {
  const current = signIns;
  return (failure) => {
    if (isRefusal(failure, "unauthorized") && signIns === current) signedOut.value = true;
  };
}

/**
 * A `request` from the page, which notices when the sign-in has ended. Git, an import or a peer may take the
 * relay a long time, so it waits for as long as the live connection shows that the relay can be reached.
 */
export async function call<E extends Endpoint>(endpoint: E, options?: CallOptions<E>): Promise<AnswerOf<E>> {
  const noteFailure = watchSignIn();
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), LONGEST_CALL_MS);
  let wasLive = false;
  const unsubscribe = connection.subscribe((state) => {
    if (state === "offline" || (state === "connecting" && wasLive)) patience.abort();
    wasLive = state === "live";
  });
  try {
    return await request(endpoint, options, patience.signal);
  } catch (error) {
    noteFailure(error);
    throw error;
  } finally {
    clearTimeout(timer);
    unsubscribe();
  }
}
