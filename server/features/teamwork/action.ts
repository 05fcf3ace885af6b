import type { Level } from "../../../shared/features/peers.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { Input, ParameterName } from "./parameters.ts";
import type { Parts } from "./parts.ts";
import type { Feed, FeedRequest } from "./watches/happenings.ts";
import type { Order, Result, Sender, Target } from "./wire.ts";

/** A relay, as a caller reaches it. */
export interface Place {
  name: string;
  /** Left out for this relay. */
  peerId?: string;
  inspect(order: Order, signal: AbortSignal): Promise<Target | undefined>;
  run(order: Order, signal: AbortSignal): Promise<Result>;
  feed(request: FeedRequest, signal: AbortSignal): Promise<Feed>;
}

/** A call, as the relay that acts sees it. */
export interface Visit {
  /** Of the prompt, conversation, schedule or ask that the call makes. */
  id: string;
  sender: Sender;
  /** Left out when the sender is on this relay. */
  peer?: PeerRow;
  /** The sender's conversation, after its relay's id and a slash if that is a peer. */
  key: string;
  signal: AbortSignal;
}

/** A call, as the caller's own relay sees it. */
export interface Call {
  /** The same as its visit's. */
  id: string;
  callId: string;
  sender: Sender;
  place: Place;
  signal: AbortSignal;
  /** When it passed its gates. */
  admittedAt: number;
}

/**
 * One action, written once for this relay and for a peer. `prepare` and `finish` run on the caller's relay,
 * the rest on the relay that is named.
 */
export interface Action<Needed extends ParameterName = never> {
  /** For the model, where the name does not say it. */
  hint?: string;
  needs: ParameterName[];
  takes: ParameterName[];
  refusesSurplus?: boolean;
  /** Anything above `read` is a write. */
  level: Level;
  /** With no `session`, or the caller's own, it is no write and needs no level. */
  freeOnOwn?: boolean;
  /**
   * `named` (the default): `relay` is required. `either`: it defaults to this one. `own`: a peer is refused.
   * `kept`: it is about what the caller's relay keeps, whichever is named.
   */
  relay?: "named" | "either" | "own" | "kept";
  /** On the caller's own conversation it works while agent sessions are off. */
  needsNoSwitch?: boolean;
  /** It counts toward the loop guard. */
  prompts?: boolean;
  /** It wakes the caller later, which cannot be done to an attached one. */
  wakes?: boolean;

  /** Refuses before any card is shown. */
  prepare?(parts: Parts, input: Input<Needed>, call: Omit<Call, "admittedAt">): void | Promise<void>;
  /** Refuses before any card is shown, and again before the change. It changes nothing. */
  inspect?(parts: Parts, input: Input<Needed>, visit: Visit): Target;
  /** In place of `inspect`, where a card may be needed and nothing is written to. */
  verify?(parts: Parts, input: Input<Needed>): void;
  look?(parts: Parts, input: Input<Needed>, visit: Visit): Result | Promise<Result>;
  /** Runs once, in a transaction. It needs `inspect`. */
  change?(parts: Parts, input: Input<Needed>, visit: Visit, target: Target): Result;
  /** `finish` makes the requests itself, and is given no result. */
  onlyFinishes?: boolean;
  /** May be entered again after a restart. */
  finish?(parts: Parts, input: Input<Needed>, call: Call, result: Result): Result | Promise<Result>;
}

/** Lets an action's methods count on the parameters that it needs. */
export function action<const Needed extends ParameterName = never>(
  definition: Action<Needed> & { needs: Needed[] },
): Action {
  // `readInput` refuses a call that lacks one of them.
  return definition as Action;
}
