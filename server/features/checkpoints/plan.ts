// Works out what going back to just before an item would do. It changes nothing in the folder.

import { existsSync, readdirSync, type Stats } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import type { UndoneFile, UntouchedFile } from "../../../shared/features/checkpoints.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { isInside } from "../../platform/files/confine.ts";
import { bytesOf, readable } from "../../platform/files/raw-paths.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import type { Checkpoint } from "./checkpoint-table.ts";
import type { Context } from "./context.ts";
import { followFiles, type Trail } from "./trails.ts";
import {
  type Change,
  CLOCK_LAG_MS,
  fileAt,
  hasPlainParents,
  isAlike,
  isContent,
  readVersion,
  type Version,
} from "./versions.ts";

const SEARCHED_MESSAGES = 500;

export interface Plan {
  steps: Checkpoint[];
  /** Each `before` is the file as it is now. */
  files: { change: Change; shown: UndoneFile }[];
  leftAlone: UntouchedFile[];
  turns: number;
  unrecordedTurns: number;
  inheritedTurns: number;
  /** The folders that were changed and have gone. */
  missing: Set<string>;
}

/** The checkpoints from an item on. A discard is taken back by itself. */
export function stepsFrom({ table }: Context, conversationId: string, item: Item): Checkpoint[] {
  const rows = table.of(conversationId).filter(({ kind }) => kind !== "fork");
  const own = rows.find(
    (row) => row.item_id === item.id && (row.kind !== "turn" || row.turn_id === item.turnId),
  );
  if (item.kind === "undo" && item.isDiscard) return own ? [own] : [];
  const first =
    own ??
    rows.find(
      (row) =>
        (row.turn_id !== null && row.turn_id === item.turnId) || row.started_at >= Date.parse(item.createdAt),
    );
  return first ? rows.slice(rows.indexOf(first)) : [];
}

/** With `durable`, what it would replace is safely stored by the time that it returns. */
export async function planUndo(
  context: Context,
  conversation: Conversation,
  item: Item,
  durable: boolean,
): Promise<Plan> {
  const { id } = conversation;
  const steps = stepsFrom(context, id, item);
  const cwd = steps.length > 0 ? context.conversations.folderOf(id) : conversation.cwd;
  // Those turns may have removed or renamed the sub-folder in which they worked.
  if (steps.length > 0 && !existsSync(repositoryTopOf(cwd) ?? cwd))
    throw new Refusal(
      "conflict",
      `The folder ${cwd} is not there, so its files cannot be taken back. Put it back first.`,
    );
  const { trails, recorded, missing } = await followFiles(context, steps);
  const plan: Plan = {
    steps,
    files: [],
    leftAlone: [],
    turns: 0,
    unrecordedTurns: 0,
    inheritedTurns: 0,
    missing,
  };
  const folders = new Map<string, boolean>();

  for (const [rawPath, { first, last, conflict }] of trails) {
    const path = relative(cwd, readable(rawPath));
    // The worktree that the agent entered lies inside the folder that it left.
    if (last === "repository" && isInside(resolve(readable(rawPath)), cwd)) continue;
    const isKept = !isContent(first) || context.blobs.has(first.blob);
    const versions: Version[] = [first, last === "ignored" ? null : last, isKept ? null : "lost"];
    const reason = versions.find((version) => typeof version === "string");
    if (!reason && Bun.deepEquals(first, last)) continue;
    const now = reason ?? (await readVersion(context.blobs, rawPath, fileAt(rawPath, folders), durable));
    if (typeof now === "string") {
      const isGone = !statsAt(bytesOf(rawPath));
      // A file that is merely ignored no more has not changed.
      const hasChanged = first !== null && !(first === "ignored" && isContent(last));
      if (first !== null || !isGone)
        plan.leftAlone.push({
          path,
          reason: now,
          harm: isGone ? "gone" : hasChanged ? "changed" : undefined,
        });
    } else if (!Bun.deepEquals(now, first)) {
      const action = first === null ? "remove" : now === null ? "bring_back" : "restore";
      const shown: UndoneFile = {
        path,
        action,
        conflict: isAlike(now, last) ? conflict : last === "ignored" ? last : "changed",
      };
      plan.files.push({ change: { path: rawPath, before: now, after: first }, shown });
    }
  }
  spareUnrecorded(plan, trails);
  const removed = new Set(plan.files.flatMap(({ change }) => (change.after === null ? change.path : [])));
  leaveAlone(plan, "blocked", ({ path, before }) => before === null && isBlocked(path, removed));
  if (item.kind === "undo" && item.isDiscard) return plan;
  const turns = context.conversations.read.turnsFrom(id, item.position);
  const failed = steps.filter(({ state }) => state === "failed").map(({ turn_id }) => turn_id);
  const unrecordedTurns = turns.filter((turnId) => !recorded.has(turnId) || failed.includes(turnId)).length;
  const inheritedTurns = turns.filter((turnId) => !context.conversations.read.turn(turnId)).length;
  // A message that was sent in a terminal belongs to no turn of Beckon's.
  const atTheDesk = context.conversations.read
    .itemsOfKinds(id, ["user"], SEARCHED_MESSAGES)
    .filter(
      (each) =>
        each.kind === "user" && each.status === "sent" && !each.turnId && each.position >= item.position,
    ).length;
  return {
    ...plan,
    turns: turns.length + atTheDesk,
    unrecordedTurns: unrecordedTurns + atTheDesk,
    inheritedTurns,
  };
}

function leaveAlone(plan: Plan, reason: UntouchedFile["reason"], applies: (change: Change) => boolean): void {
  const { left = [], rest = [] } = Object.groupBy(plan.files, ({ change }) =>
    applies(change) ? "left" : "rest",
  );
  plan.files = rest;
  for (const { shown } of left) plan.leftAlone.push({ path: shown.path, reason });
}

/** A file that seems to be the turns' work may be an unrecorded one under another name, which the undo could not put back where it was. */
function spareUnrecorded(plan: Plan, trails: Map<string, Trail>): void {
  const recorded = new Set([...trails.values()].flatMap(({ first }) => (isContent(first) ? first.blob : [])));
  const sizes = new Set([...trails.values()].map(({ size }) => size));
  const isAnyGone = plan.leftAlone.some(({ harm }) => harm === "gone");
  const mayBeRenamed = !isAnyGone && plan.files.some(({ change }) => change.before === null);
  const statsIfUnknown = ({ path, before }: Change): Stats | undefined =>
    isContent(before) && !recorded.has(before.blob) ? fileAt(path) : undefined;
  // A file system that keeps no birth time gives 0.
  const isOlder = (time: number, than = 0): boolean =>
    time > 0 &&
    time < than - CLOCK_LAG_MS &&
    !plan.steps.some((step) => time >= step.started_at - CLOCK_LAG_MS && time <= (step.ended_at ?? Infinity));

  function wasMovedIn(change: Change): boolean {
    const stats = statsIfUnknown(change);
    // Package managers link old files in from their caches.
    if (stats?.nlink !== 1) return false;
    const { first, last } = trails.get(change.path)?.startedAt ?? {};
    if (isOlder(stats.mtimeMs, last) && isOlder(stats.birthtimeMs, last)) return true;
    // An old file that was also edited may be a recorded one, renamed.
    return change.after === null && !mayBeRenamed && isOlder(stats.birthtimeMs, first);
  }

  leaveAlone(plan, "moved", (change) => change.after === null && wasMovedIn(change));
  for (const { change, shown } of plan.files) {
    const stats = change.after === null ? statsIfUnknown(change) : undefined;
    if (stats?.size ? isAnyGone || (stats.isFile() && sizes.has(stats.size)) : wasMovedIn(change))
      shown.conflict ??= "copy";
  }
}

/** Whether something that the undo leaves stands where this file, or a folder above it, must go. */
function isBlocked(path: string, removed: Set<string>): boolean {
  const stays = (each: string): boolean =>
    statsAt(bytesOf(each))?.isDirectory()
      ? readdirSync(bytesOf(each), "latin1").some((name) => stays(join(each, name)))
      : !removed.has(each);
  if (hasPlainParents(path)) return statsAt(bytesOf(path)) !== undefined && stays(path);
  let obstacle = dirname(path);
  while (!hasPlainParents(obstacle)) obstacle = dirname(obstacle);
  return stays(obstacle);
}
