// What an action of `relay_tool` consists of. Each is written once, and runs on this relay or on a peer.
import type * as z from "zod";
import type { Level } from "../../../shared/features/peers.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { TeamworkDeps } from "./deps.ts";
import type { RelayClient } from "./relay-client.ts";
import type { Result, Sender, Target } from "./wire.ts";

/** Any action's input. The gates and the approval card read these parameters wherever they appear. */
export interface ActionInput extends Record<string, unknown> {
  session?: string;
  sessions?: string[];
  text?: string;
  worktree?: boolean;
}

/** A call, on the relay that executes it. */
export interface ActionContext {
  /** The id to give the prompt, conversation, schedule or ask that the call makes. */
  id: string;
  sender: Sender;
  /** Left out when the sender is on this relay. */
  peer?: PeerRow;
  /** The id of the sender's conversation, or `<peer id>/<conversation id>` if it is on a peer. */
  senderKey: string;
  signal: AbortSignal;
}

/** A call, on the caller's own relay. */
export interface CallerContext extends Pick<ActionContext, "id" | "sender" | "signal"> {
  callId: string;
  client: RelayClient;
  /** When the call was allowed. Waits count from here, so neither a card nor a restart changes their length. */
  admittedAt: number;
  /** Runs the action's `run` on the relay that the call names. */
  run(): Promise<Result>;
}

interface ActionBase<Input> {
  /** Follows the signature in the tool's description, where the name is not enough. */
  hint?: string;
  /** A strict object refuses surplus parameters. Any other reports them in `ignored`. */
  input: z.ZodObject & z.ZodType<Input>;
  /** What a peer must grant. Anything above `read` counts as a write. */
  level: Level;
  /** On the caller's own session, the level is `read`. */
  freeOnOwnSession?: boolean;
  /** The `relay` parameter is required, unless it is `optional` or `ignored`. */
  relay?: "optional" | "ignored";
  /** On the caller's own session, it works while agent sessions are turned off. */
  worksWhenDisabled?: boolean;
  /** It counts toward the loop guard. */
  sendsPrompt?: boolean;
  /** It wakes the caller later, so an attached conversation cannot use it. */
  wakesCaller?: boolean;
  /** Runs on the caller's relay, once, and throws to refuse the call before any card is shown. */
  validate?(
    deps: TeamworkDeps,
    input: Input,
    call: Pick<CallerContext, "sender" | "client">,
  ): void | Promise<void>;
  /** Runs on the caller's relay in place of a plain `call.run()`. A restart may enter it again. */
  aroundRun?(deps: TeamworkDeps, input: Input, call: CallerContext): Promise<Result>;
}

/** Changes nothing on the relay that executes it, so it is safe to run again. */
interface Query<Input> extends ActionBase<Input> {
  /** Throws to refuse the call before any card is shown. */
  inspect?(deps: TeamworkDeps, input: Input): undefined;
  run(deps: TeamworkDeps, input: Input, context: ActionContext): Result | Promise<Result>;
}

interface Mutation<Input> extends ActionBase<Input> {
  /** Describes the session that would change, or throws. Runs before any card, and again just before `run`. */
  inspect(deps: TeamworkDeps, input: Input, context: ActionContext): Target;
  /** Runs in a transaction, once for each call however often the request arrives. */
  run(deps: TeamworkDeps, input: Input, context: ActionContext, target: Target): Result;
}

export type RelayAction =
  (Query<ActionInput> & { kind: "query" }) | (Mutation<ActionInput> & { kind: "mutation" });

export function query<Input extends ActionInput>(definition: Query<Input>): RelayAction {
  return { ...definition, kind: "query" };
}

export function mutation<Input extends ActionInput>(definition: Mutation<Input>): RelayAction {
  return { ...definition, kind: "mutation" };
}
