import { signal } from "@preact/signals";
import type { AnswerOf, CallOptions, Endpoint } from "../../shared/api.ts";
import { isRefusal, request } from "./request.ts";

/** True only once the relay has said so. A device that cannot reach it still counts as signed in. */
export const signedOut = signal(false);

/** A `request` from the page, which notices when the sign-in has ended. */
export async function call<E extends Endpoint>(endpoint: E, options?: CallOptions<E>): Promise<AnswerOf<E>> {
  try {
    return await request(endpoint, options);
  } catch (error) {
    if (isRefusal(error, "unauthorized")) signedOut.value = true;
    throw error;
  }
}
