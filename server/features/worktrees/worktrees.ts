// A git worktree for each conversation that asks for one. See docs/worktrees.md.
import { existsSync } from "node:fs";
import type { NewConversation } from "../../../shared/conversations/commands.ts";
import { logged } from "../../platform/config/log.ts";
import type { WorktreeDeps, WorktreesOptions } from "./deps.ts";
import { createLifecycle } from "./lifecycle.ts";
import { annexOf, findOnDisk, rootOf } from "./places.ts";
import { worktreeRoutes } from "./routes.ts";
import { worktreeOf } from "./users.ts";
import { createWorktreeTable, factsOf, sourceOf } from "./worktree-table.ts";

export function createWorktrees(options: WorktreesOptions) {
  const { store, events, home, config, conversations } = options;
  const table = createWorktreeTable(store, events);
  const deps: WorktreeDeps = { ...options, table };
  const lifecycle = createLifecycle(deps);

  /** Loaded at first use. The hook that needs it is synchronous, which rules out `import()`. */
  const planning = (): typeof import("./planning.ts") => require("./planning.ts");

  function place(wanted: NewConversation): void {
    const { id, cwd } = wanted;
    if (wanted.worktree) planning().planWorktree(deps, wanted);
    else {
      conversations.placeInWorktree(id, { sourceCwd: sourceOf(table, cwd) });
      if (config.current().agentSessions) planning().noteStartCommit(deps, id, cwd);
    }
    claim(id);
  }

  function claim(conversationId: string): void {
    const row = worktreeOf(deps, conversationId);
    if (!row) return;
    if (row.is_pinned) table.update(row.id, { is_pinned: 0 });
    lifecycle.retry(row);
  }

  function release(conversationId: string): void {
    const row = worktreeOf(deps, conversationId);
    if (row) lifecycle.release(row, conversationId);
  }

  function follow(conversationId: string, startedIn: string): void {
    const left = table.holding(startedIn);
    if (left?.id === worktreeOf(deps, conversationId)?.id) return;
    if (left) lifecycle.release(left, conversationId);
    claim(conversationId);
  }

  conversations.on.created(place);
  conversations.on.moved(follow);
  conversations.on.unarchived(claim);
  conversations.on.archived(release);
  conversations.on.deleted(release);
  conversations.on.beforeTurn({
    appliesTo: ({ id }) => worktreeOf(deps, id) !== undefined,
    async run({ conversationId, signal }): Promise<void> {
      const row = worktreeOf(deps, conversationId);
      if (!row) return;
      // The work goes on if the message is taken back, but the next message must not wait behind this one.
      const aborted = new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));
      await Promise.race([lifecycle.ensureReady(row, conversationId), aborted]);
      const { nameAfterTask } = await import("./naming.ts");
      const ready = signal.aborted ? undefined : table.find(row.id);
      if (ready?.is_unnamed) nameAfterTask(deps, ready, conversations.get(conversationId).title);
    },
  });

  /** A database that was restored or replaced knows nothing of what happened on disk since. */
  function adoptForgotten(): void {
    for (const found of findOnDisk(home.root, rootOf(home.root, config.current().worktreesFolder)))
      if (!table.find(found.id)) table.insert({ ...factsOf(found), state: "left" });
  }

  function resume(): void {
    for (const row of table.all()) {
      const isOnDisk = existsSync(row.path) || (row.unsaved === null && existsSync(annexOf(row.path).folder));
      if (row.state === "away" && isOnDisk) table.update(row.id, { state: "left" });
      // Most rows are of archived conversations, and looking for the others in each would slow the start.
      else if (row.state === "away" && conversations.read.records({ id: row.id })[0]?.archived) continue;
      lifecycle.retry(row);
    }
  }

  return {
    routes: worktreeRoutes(deps, lifecycle),
    start(): void {
      logged("looking for worktrees", adoptForgotten)();
      logged("going on with worktrees", resume)();
    },
    stop: lifecycle.stop,
    checkBase: (cwd: string, base: string | undefined): void => planning().checkBase(cwd, base),
    sourceOf: (folder: string): string | undefined => sourceOf(table, folder),
    /** Its worktree is being made or brought back, so a file that is written there now may be put back afterwards. */
    isSettingUp(conversationId: string): boolean {
      const row = worktreeOf(deps, conversationId);
      return row !== undefined && lifecycle.isSettingUp(row);
    },
    /** What the conversation's worktree was made from. If it took an existing branch, that need not contain the commit. */
    baseOf(conversationId: string): { ref?: string; commit: string } | undefined {
      const row = worktreeOf(deps, conversationId);
      return row && { ref: row.base_ref ?? undefined, commit: row.base_commit };
    },
  };
}
