import type { Level } from "../../../shared/features/peers.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { TeamworkDeps } from "./deps.ts";
import type { Input, ParameterName } from "./parameters.ts";
import type { Feed, FeedRequest } from "./watches/feed-schema.ts";
import type { ActionRequest, Result, Sender, Target } from "./wire.ts";

/** A relay, as a caller reaches it. */
export interface RelayClient {
  name: string;
  /** Left out for this relay. */
  peerId?: string;
  inspect(request: ActionRequest, signal: AbortSignal): Promise<Target | undefined>;
  run(request: ActionRequest, signal: AbortSignal): Promise<Result>;
  feed(request: FeedRequest, signal: AbortSignal): Promise<Feed>;
}

/** A call, as the relay that acts sees it. */
export interface ActionContext {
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
export interface CallerContext {
  /** The same as its visit's. */
  id: string;
  callId: string;
  sender: Sender;
  client: RelayClient;
  signal: AbortSignal;
  /** When it passed its gates. */
  admittedAt: number;
}

/**
 * One action, written once for this relay and for a peer. `prepare` and `finish` run on the caller's relay,
 * the rest on the relay that is named.
 */
export interface RelayAction<Needed extends ParameterName = never> {
  /** For the model, where the name does not say it. */
  hint?: string;
  needs: ParameterName[];
  takes: ParameterName[];
  refusesSurplus?: boolean;
  /** Anything above `read` is a write. */
  level: Level;
  /** With no `session`, or the caller's own, it is no write and needs no level. */
  freeOnOwnSession?: boolean;
  /**
   * `named` (the default): `relay` is required. `either`: it defaults to this one. `own`: a peer is refused.
   * `kept`: it is about what the caller's relay keeps, whichever is named.
   */
  relay?: "named" | "either" | "own" | "kept";
  /** On the caller's own conversation it works while agent sessions are off. */
  worksWhenDisabled?: boolean;
  /** It counts toward the loop guard. */
  sendsPrompt?: boolean;
  /** It wakes the caller later, which cannot be done to an attached one. */
  wakesCaller?: boolean;

  /** Refuses before any card is shown. */
  prepare?(
    deps: TeamworkDeps,
    input: Input<Needed>,
    call: Omit<CallerContext, "admittedAt">,
  ): void | Promise<void>;
  /** Refuses before any card is shown, and again before the change. It changes nothing. */
  inspect?(deps: TeamworkDeps, input: Input<Needed>, context: ActionContext): Target;
  /** In place of `inspect`, where a card may be needed and nothing is written to. */
  verify?(deps: TeamworkDeps, input: Input<Needed>): void;
  look?(deps: TeamworkDeps, input: Input<Needed>, context: ActionContext): Result | Promise<Result>;
  /** Runs once, in a transaction. It needs `inspect`. */
  change?(deps: TeamworkDeps, input: Input<Needed>, context: ActionContext, target: Target): Result;
  /** `finish` makes the requests itself, and is given no result. */
  onlyFinishes?: boolean;
  /** May be entered again after a restart. */
  finish?(
    deps: TeamworkDeps,
    input: Input<Needed>,
    call: CallerContext,
    result: Result,
  ): Result | Promise<Result>;
}

/** Lets an action's methods count on the parameters that it needs. */
export function action<const Needed extends ParameterName = never>(
  definition: RelayAction<Needed> & { needs: Needed[] },
): RelayAction {
  // `readInput` refuses a call that lacks one of them.
  return definition as RelayAction;
}
