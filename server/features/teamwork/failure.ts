import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../../shared/backoff.ts";
import { type ErrorCode, Refusal } from "../../../shared/http/errors.ts";
import { PeerFailure } from "../peers/client.ts";

export const failureCodes = [
  "INVALID_INPUT",
  "UNSUPPORTED",
  "PROVIDER_UNAVAILABLE",
  "UNKNOWN_MODEL",
  "UNKNOWN_GROUP",
  "OWN_SESSION",
  "LOCKED",
  "FORBIDDEN",
  "PERMISSION",
  "HOP_LIMIT",
  "APPROVAL_DENIED",
  "NO_ACTIVE_TURN",
  "LOCAL_DISABLED",
  "NESTED_SESSION",
  "INBOUND_DISABLED",
  "UNKNOWN",
  "NOT_FOUND",
  "BUSY",
  "SESSION_LIMIT",
  "SUBSCRIPTION_LIMIT",
  "SCHEDULE_LIMIT",
  "QUESTION_LIMIT",
  "RATE_LIMITED",
  "OFFLINE",
  "UNAUTHORIZED",
  "CALL_FAILED",
  "INTERNAL",
] as const;
export type FailureCode = (typeof failureCodes)[number];

/** Why a call of `relay_tool` was refused. Its message tells the agent what to do next. */
export class Failure extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

const FROM_REFUSAL: Partial<Record<ErrorCode, FailureCode>> = {
  not_found: "NOT_FOUND",
  card_closed: "NOT_FOUND",
  conflict: "BUSY",
  provider_unavailable: "PROVIDER_UNAVAILABLE",
  too_large: "INVALID_INPUT",
  invalid_input: "INVALID_INPUT",
  invalid_answer: "INVALID_INPUT",
  rate_limited: "QUESTION_LIMIT",
};

const FROM_PEER = { offline: "OFFLINE", unauthorized: "UNAUTHORIZED", refused: "CALL_FAILED" } as const;

/** Undefined for an unexpected error, which should be logged and not shown to an agent. */
export function asFailure(error: unknown): Failure | undefined {
  if (error instanceof Failure) return error;
  if (error instanceof PeerFailure) return new Failure(FROM_PEER[error.kind], error.message);
  if (error instanceof Refusal) return new Failure(FROM_REFUSAL[error.code] ?? "CALL_FAILED", error.message);
  return undefined;
}

/** The code with the prefix that agents see. */
export function publicCode(code: FailureCode): string {
  return code === "INBOUND_DISABLED" ? `REMOTE_${code}` : `REMOTE_RELAY_${code}`;
}

const retryDelay = backoff(250, 5000);

/** Tries again while a peer is offline, until the next attempt would begin after `deadline`. */
export async function retryWhileOffline<Value>(
  attempt: () => Promise<Value>,
  deadline: number,
  signal: AbortSignal,
): Promise<Value> {
  for (let failures = 0; ; failures += 1) {
    try {
      return await attempt();
    } catch (error) {
      if (asFailure(error)?.code !== "OFFLINE" || Date.now() + retryDelay(failures) > deadline) throw error;
    }
    await sleep(retryDelay(failures), undefined, { signal });
  }
}
