import type { SettledCard } from "../cards/cards.ts";
import type { FormProblem } from "../cards/forms.ts";

/** Every error code, with its HTTP status. Codes are stable; messages are for people. */
export const errorStatus = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  id_reused: 409,
  card_closed: 409,
  conflict: 409,
  provider_unavailable: 409,
  too_large: 413,
  invalid_input: 422,
  invalid_answer: 422,
  rate_limited: 429,
  internal: 500,
  /** A paired relay did not answer a request that was passed on. It may have got it all the same. */
  unreachable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatus;

export interface ErrorDetails {
  /** With `card_closed`: how the card was settled instead. */
  card?: SettledCard;
  /** With `invalid_answer` on a form, or `invalid_input` from a schema: the fields that do not fit. */
  problems?: FormProblem[];
  /** With `conflict` on an undo: the files that need a yes. */
  paths?: string[];
  retryAfterSeconds?: number;
}

export interface ErrorBody {
  error: { code: ErrorCode; message: string } & ErrorDetails;
}

/** A failure that is safe to show: its message names the cause and the remedy. */
export class Refusal extends Error {
  override name = "Refusal";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
