// Decides whether a call of `relay_tool` needs the owner's approval, and words the card. These functions are pure.

import { isAbsolute, relative, sep } from "node:path";
import { inWords } from "../../../shared/agents/tool-names.ts";
import {
  type ApprovalRequest,
  askIfAny,
  type Reason,
  type Verdict,
} from "../../../shared/approvals/approval.ts";
import { argumentLines } from "../../../shared/approvals/arguments.ts";
import { isFreer } from "../../../shared/conversations/modes.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { timeSpan } from "../../../shared/text/time-span.ts";
import type { ActionInput } from "./action.ts";
import type { Sender, Target } from "./wire.ts";

export interface ApprovalFacts {
  action: string;
  input: ActionInput;
  isWrite: boolean;
  sender: Pick<Sender, "mode" | "cwd" | "loop">;
  target?: Target;
  /** The titles of the sessions that `input` names, by id. */
  titles?: Record<string, string>;
  /** Left out for this relay. */
  peer?: { id: string; name: string };
  /** The name of the target's project, if that is not the sender's and has allow rules, a sandbox or a reviewer. */
  freerProject?: string;
  /**
   * Worktrees, by the folders of the owner's that they stand in for. `targets` goes with the target's folders, and has
   * undefined for one that is in no worktree.
   */
  sources?: { sender: string; targets: (string | undefined)[] };
  /** How many prompts the caller has sent, if this call would exceed the loop guard. */
  overLoopGuard?: number;
}

export function decide(facts: ApprovalFacts): Verdict {
  const rules = [
    firstSession,
    firstWatch,
    firstGuardedRead,
    firstUpdate,
    transfer,
    carefulMode,
    moreAuthority,
    loopGuard,
  ];
  return askIfAny(rules.flatMap((rule) => rule(facts) ?? []));
}

function firstSession({ action, peer }: ApprovalFacts): Reason | undefined {
  if (action !== "create_session" || peer) return undefined;
  return firstTime("create", "starting sessions on this relay");
}

function firstWatch({ action, input, peer }: ApprovalFacts): Reason[] | undefined {
  if (action !== "subscribe" || !input.sessions) return undefined;
  const some = firstTime(`watch/${peer?.id ?? ""}`, `watching sessions on ${nameOf(peer)}`);
  const all = firstTime(
    `watch-all/${peer?.id ?? ""}`,
    `watching every session on ${nameOf(peer)}, future ones too`,
  );
  return input.sessions.includes("all") ? [some, all] : [some];
}

/** Another session's transcript may hold what a guarded agent cannot read for itself. */
function firstGuardedRead({ action, sender, peer }: ApprovalFacts): Reason | undefined {
  if (!sender.loop || !["read_session", "read_task_output"].includes(action)) return undefined;
  return firstTime(`read/${peer?.id ?? ""}`, `reading sessions on ${nameOf(peer)}, unguarded ones too`);
}

function firstUpdate({ action, target, peer }: ApprovalFacts): Reason | undefined {
  if (action !== "update_session" || target?.createdByCaller) return undefined;
  return firstTime(`update/${peer?.id ?? ""}`, `changing sessions that it did not start on ${nameOf(peer)}`);
}

function transfer({ action }: ApprovalFacts): Reason | undefined {
  return action === "transfer_subscriptions"
    ? { why: "The other session will no longer hear of them." }
    : undefined;
}

function carefulMode({ isWrite, sender }: ApprovalFacts): Reason | undefined {
  if (!isWrite || isFreer(sender.mode, "plan")) return undefined;
  return { why: `In ${sender.mode} mode, every write to another session asks.` };
}

function moreAuthority(facts: ApprovalFacts): Reason | undefined {
  const { isWrite, input, sender, target, peer, freerProject } = facts;
  if (!isWrite || !target) return undefined;
  const guard = target.loop ? `has the tools of ${target.loop}` : "is not guarded";
  const places = input.worktree ? target.folders.map((folder) => `a worktree of ${folder}`) : target.folders;
  const folders = places.join(" and ");
  const gains = [
    isFreer(target.mode, sender.mode) && `runs in ${target.mode} mode`,
    peer && `works on ${peer.name}`,
    !peer && !isWithinReach(facts, target) && `works in ${folders}`,
    freerProject && `has what you allow in ${freerProject}`,
    sender.loop && sender.loop !== target.loop && guard,
  ].filter((gain) => typeof gain === "string");
  if (gains.length === 0) return undefined;
  const kind = target.loop ? `sessions of the loop ${target.loop}` : "unguarded sessions";
  return {
    why: `That session can do what this one cannot: it ${gains.join(", and ")}.`,
    grant: {
      key: `relay_tool/reach/${JSON.stringify([peer?.id, target.mode, places, target.loop])}`,
      covers: `directing ${kind} in ${target.mode} mode in ${folders} on ${nameOf(peer)}`,
    },
  };
}

function loopGuard({ overLoopGuard }: ApprovalFacts): Reason | undefined {
  if (overLoopGuard === undefined) return undefined;
  return {
    why: `Loop guard: it has prompted other sessions ${overLoopGuard} times since you last wrote here.`,
  };
}

/** Whether a grant's key, as made in this file, is about this peer. */
export function isGrantOn(peerId: string, key: string): boolean {
  return /^relay_tool\/[\w-]+\/(?:\[")?([\w-]+)/.exec(key)?.[1] === peerId;
}

function firstTime(key: string, covers: string): Reason {
  return {
    why: `Allow also covers ${covers}, for the rest of this conversation.`,
    grant: { key: `relay_tool/${key}`, covers },
    isFirstTime: true,
  };
}

/** A worktree of what the sender can reach is no gain. For a sender in a worktree, the owner's own checkout is one. */
function isWithinReach({ sender, sources }: ApprovalFacts, { folders }: Target): boolean {
  return folders.every((folder, index) => {
    const source = sources?.targets[index];
    return (
      isPlainlyInside(sender.cwd, folder) || (sources && source && isPlainlyInside(sources.sender, source))
    );
  });
}

/** A dot-path counts as outside: the caller needs a card to edit there, and a session started there would not. */
function isPlainlyInside(own: string, folder: string): boolean {
  if (!isAbsolute(own) || !isAbsolute(folder)) return false;
  return !relative(own, folder)
    .split(sep)
    .some((part) => part.startsWith("."));
}

function nameOf(peer: ApprovalFacts["peer"]): string {
  return peer?.name ?? "this relay";
}

/** The parameters that hold a session's id, or a list of them. */
export const SESSION_KEYS = ["session", "sessions", "exclude", "from"];

const VERBS: Record<string, string> = {
  read_session: "Read a session",
  read_task_output: "Read a task's output",
  create_session: "Start a session",
  subscribe: "Watch sessions",
  send: "Send a message to",
  update_session: "Change",
  answer_question: "Answer a question of",
  stop: "Stop",
  archive: "Archive",
  schedule: "Schedule a message to",
  ask: "Post a question in",
  transfer_subscriptions: "Take over the watches of",
};

export function requestFor({ action, input, target, peer, titles = {} }: ApprovalFacts): ApprovalRequest {
  const where = peer ? ` on ${peer.name}` : "";
  const title = target && action !== "create_session" ? ` “${oneLine(target.title, 80)}”` : "";
  const what = `${VERBS[action] ?? action}${title}`;
  const { text, wait_seconds: _, ...settings } = input;
  const resolved = action === "create_session" && target ? { mode: target.mode, cwd: target.folders[0] } : {};
  const lines = argumentLines(forPeople({ ...settings, ...resolved }, titles));
  return {
    action: { source: "relay_tool", name: action, input },
    question: `${what}${where}?`,
    detail: [...lines, ...(text ? ["", text] : [])].join("\n"),
    detailFormat: "text",
  };
}

/** Sessions go by their titles, and minutes as spans of time. */
function forPeople(settings: Record<string, unknown>, titles: Record<string, string>): object {
  const titleOf = (id: unknown): string =>
    id === "all" ? id : oneLine(titles[String(id)] ?? "another session", 80);
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    if (value === undefined || key === "question_id") return [];
    const each = (word: (one: unknown) => string): unknown =>
      Array.isArray(value) ? value.map(word) : word(value);
    if (SESSION_KEYS.includes(key)) return [[key, each(titleOf)]];
    if (key === "events") return [[key, each((type) => inWords(String(type)))]];
    if (key.endsWith("_minutes")) return [[key.replace("_minutes", ""), timeSpan(Number(value) * 60)]];
    return [[key === "cwd" ? "folder" : key, value]];
  });
  return Object.fromEntries(entries);
}
