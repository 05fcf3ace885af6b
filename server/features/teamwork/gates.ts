// Pure checks that refuse a call of `relay_tool` outright. `approval-policy.ts` then decides what needs a card.

import { type Level, levels } from "../../../shared/features/peers.ts";
import { nodeNet } from "../../platform/builtins.ts";
import { Failure } from "./failure.ts";
import { RATE_WINDOW_MS, type RecentCall, type UnlockedBy } from "./gate-state.ts";

export const HOP_LIMIT = 2;
export const CALLS_A_MINUTE = 60;
export const WRITES_A_MINUTE = 10;

export interface CallFacts {
  action: string;
  isWrite: boolean;
  wakesCaller: boolean;
  /** Its `session`, or one of its `sessions`, is the caller's own. */
  namesOwnSession: boolean;
  caller: { attached: boolean; mayStart: boolean };
  /** Left out for this relay. */
  peer?: { name: string; unlockedBy: UnlockedBy | undefined; promptedCaller: boolean };
  hops: number;
  recent: RecentCall[];
  now: number;
}

/** For the checks on the relay that executes the action. */
interface AccessFacts {
  action: string;
  level: Level;
  agentSessions: boolean;
  inbound: boolean;
  /** The action works on the caller's own session even while agent sessions are off. */
  worksWhenDisabled: boolean;
  /** The level granted to the calling peer. Left out when the caller is on this relay. */
  granted?: Level;
}

type Gate<Facts> = (facts: Facts) => Failure | false | undefined;

const NEVER_ON_ONESELF = ["send", "wait", "stop", "archive", "update_session", "subscribe"];

const unlocked: Gate<CallFacts> = ({ peer }) =>
  peer &&
  !peer.unlockedBy &&
  new Failure(
    "LOCKED",
    `${peer.name} is locked here until the owner writes @${peer.name} in a message. Ask them to.`,
  );

const notOnOneself: Gate<CallFacts> = ({ action, namesOwnSession }) =>
  namesOwnSession &&
  NEVER_ON_ONESELF.includes(action) &&
  new Failure("OWN_SESSION", `That is your own session, and ${action} is for others. See list_sessions.`);

const canBeWoken: Gate<CallFacts> = ({ action, wakesCaller, caller }) =>
  wakesCaller &&
  caller.attached &&
  new Failure(
    "UNSUPPORTED",
    `You were started outside Beckon, so ${action} could not wake you. Use wait or ask_user.`,
  );

const notNested: Gate<CallFacts> = ({ action, caller }) =>
  action === "create_session" &&
  !caller.mayStart &&
  new Failure(
    "NESTED_SESSION",
    "This session may not start others unless the owner allows it. Do the work here.",
  );

const withinHops: Gate<CallFacts> = ({ isWrite, peer, hops }) =>
  isWrite &&
  hops > HOP_LIMIT &&
  peer !== undefined &&
  peer.unlockedBy !== "owner" &&
  !peer.promptedCaller &&
  new Failure(
    "HOP_LIMIT",
    `This work has crossed ${HOP_LIMIT} relays already. Ask the owner to mention @${peer.name}.`,
  );

const withinRate: Gate<CallFacts> = ({ isWrite, recent, now }) => {
  const writes = isWrite ? recent.filter((call) => call.isWrite) : [];
  const blocking = writes.at(-WRITES_A_MINUTE) ?? recent.at(-CALLS_A_MINUTE);
  if (!blocking) return undefined;
  const retryAfterSeconds = Math.ceil((blocking.at + RATE_WINDOW_MS - now) / 1000);
  const rule = `A session may make ${CALLS_A_MINUTE} calls a minute, ${WRITES_A_MINUTE} of them writes.`;
  return new Failure("RATE_LIMITED", `${rule} Try again in ${retryAfterSeconds} s.`, { retryAfterSeconds });
};

const switchedOn: Gate<AccessFacts> = ({ granted, agentSessions, worksWhenDisabled }) =>
  !granted && !agentSessions && !worksWhenDisabled && localDisabled();

const inboundOpen: Gate<AccessFacts> = ({ granted, inbound, level, action }) =>
  granted &&
  !inbound &&
  (level !== "read" || action === "subscribe") &&
  new Failure(
    "INBOUND_DISABLED",
    "That relay lets peers only read and wait. Its owner can change that in Settings → Relays.",
  );

const withinLevel: Gate<AccessFacts> = ({ granted, level, action }) =>
  granted &&
  levels.indexOf(level) > levels.indexOf(granted) &&
  new Failure(
    "FORBIDDEN",
    `This ${action} needs the level "${level}", and that relay grants "${granted}". Its owner can raise it in Settings → Relays.`,
  );

export const checkCall = chain(unlocked, notOnOneself, canBeWoken, notNested, withinHops, withinRate);
export const checkAccess = chain(switchedOn, inboundOpen, withinLevel);

export function localDisabled(): Failure {
  return new Failure(
    "LOCAL_DISABLED",
    "Agent sessions are off. The owner can turn them on in Settings → Relays.",
  );
}

/** Throws the first gate's failure. */
function chain<Facts>(...gates: Gate<Facts>[]): (facts: Facts) => void {
  return (facts) => {
    for (const gate of gates) {
      const failure = gate(facts);
      if (failure) throw failure;
    }
  };
}

/** These scripts are written without spaces, so they end a name: "@boxで" mentions "box". */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;
const WORDS = /@?[\p{L}\p{M}\p{N}_]+(?:[.-][\p{L}\p{M}\p{N}_]+)*/gu;

/** Whether the owner's message names a peer, which unlocks it: by `@name`, by its name alone, or by its host. */
export function mentions(text: string, peer: { name: string; url: string | null }): boolean {
  const plain = text.normalize("NFKC").toLowerCase();
  const words = new Set([plain, plain.replace(UNSPACED, " ")].flatMap((each) => each.match(WORDS) ?? []));
  const name = peer.name.toLowerCase();
  const bare = [name, URL.parse(peer.url ?? "")?.hostname ?? ""].filter(namesOneMachine);
  return words.has(`@${name}`) || bare.some((each) => words.has(each) || words.has(`@${each}`));
}

/** "localhost" and IP addresses usually mean the owner's dev server, so they do not count as a mention. */
function namesOneMachine(name: string): boolean {
  return name !== "localhost" && !nodeNet().isIP(name);
}
