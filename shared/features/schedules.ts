import type { TurnOutcome } from "../conversations/conversations.ts";
import type { Mode } from "../conversations/modes.ts";
import { oneLine } from "../text/clip.ts";

/** docs/schedules.md states each. */
export const scheduleLimits = {
  textCharacters: 20_000,
  titleCharacters: 100,
  cronCharacters: 200,
  zoneCharacters: 64,
  ofOwner: 100,
  shortestMinutes: 5,
  /** Each such run leaves a copy of the project on disk. */
  shortestMinutesIfFresh: 60,
  /** How many are listed, and how many of their conversations a schedule leaves unarchived. */
  runsKept: 10,
} as const;

const NAME_CHARACTERS = 60;

export function nameOf({ title, text }: { title?: string | null; text: string }): string {
  return title ?? oneLine(text.trim().split("\n", 1)[0] ?? "", NAME_CHARACTERS);
}

/** How each run's conversation is made. It gets a worktree of `cwd`, on a new branch from `base`. */
export interface FreshConversation {
  provider: string;
  cwd: string;
  mode: Mode;
  model?: string;
  /** With one, it is guarded. */
  loop?: string;
  base?: string;
}

export type RunState =
  | "queued"
  | "working"
  | "waiting"
  | TurnOutcome
  /** Its time came while the last run went on. */
  | "skipped"
  | "not_started"
  /** Its message or its conversation has been deleted since. */
  | "deleted";

export interface ScheduleRun {
  id: string;
  at: string;
  state: RunState;
  conversationId?: string;
  /** The start of its reply, or why it waits, failed or did not start. */
  detail?: string;
}

/** With neither `cron` nor `everyMinutes`, it runs once. */
export interface ScheduleSummary {
  id: string;
  title?: string;
  text: string;
  cron?: string;
  timeZone?: string;
  everyMinutes?: number;
  /** These two are left out if it has `fresh`, or its conversation was deleted. */
  conversationId?: string;
  conversationTitle?: string;
  fresh?: FreshConversation;
  /** Names the agent that set it. Left out for the owner's. */
  setBy?: string;
  /** Left out while it is paused. */
  nextAt?: string;
  /** An agent's schedule does not fire for now, and `problem` says why. */
  held: boolean;
  /** What would keep its next run from starting, as far as is known. */
  problem?: string;
  /** Newest first. */
  runs: ScheduleRun[];
}
