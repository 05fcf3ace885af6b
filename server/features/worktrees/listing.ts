// What Settings shows of worktrees.
import { existsSync } from "node:fs";
import type { Worktree, WorktreeState } from "../../../shared/features/worktrees.ts";
import { diskUsage } from "../../platform/files/disk-usage.ts";
import { branchOf } from "../../platform/git/project.ts";
import type { WorktreeDeps } from "./deps.ts";
import { annexOf, hasSpares } from "./places.ts";
import { usersOf } from "./users.ts";
import { type Phase, versionOf, type WorktreeRow, wasDeleted } from "./worktree-table.ts";

const STATES: Record<Phase, WorktreeState> = {
  away: "kept",
  opening: "preparing",
  checked_out: "preparing",
  setting_up: "preparing",
  failed: "failed",
  ready: "ready",
  closing: "closing",
  left: "left",
};

/** One that was put away with everything committed has nothing on disk, and is not listed. */
function listedRows({ table }: WorktreeDeps): WorktreeRow[] {
  return table.all().filter(({ state, unsaved }) => state !== "away" || unsaved !== null);
}

function branchOnDisk({ path }: WorktreeRow): string | undefined {
  return existsSync(`${path}/.git`) ? branchOf(path) : undefined;
}

function stateOf(row: WorktreeRow): WorktreeState {
  const { state, problem, path } = row;
  if (wasDeleted(row)) return "failed";
  if (state === "ready" && hasSpares(path)) return "preparing";
  return state === "left" && problem === null ? "closing" : STATES[state];
}

export function listWorktrees(deps: WorktreeDeps): Worktree[] {
  return listedRows(deps).map((row) => ({
    id: row.id,
    path: row.path,
    project: row.project,
    branch: branchOnDisk(row) ?? row.branch,
    state: stateOf(row),
    problem:
      row.problem ??
      (wasDeleted(row) ? "Its folder has been deleted. The next message makes it again." : undefined),
    conversations: usersOf(deps, row).map(({ id, title, archived }) => ({ id, title, archived })),
    unsaved: row.unsaved === null ? undefined : JSON.parse(row.unsaved),
    version: versionOf(row),
  }));
}

/** By id. One `du` for each, since one for all would count a hard-linked dependency only for the first. */
export async function measureWorktrees(
  deps: WorktreeDeps,
  signal: AbortSignal,
): Promise<Record<string, number>> {
  const bytes: Record<string, number> = {};
  for (const { id, path } of listedRows(deps))
    bytes[id] = await diskUsage([path, annexOf(path).folder], signal);
  return bytes;
}
