import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../../platform/files/confine.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";

/**
 * A worktree goes from `away` through `opening`, `checked_out` and `setting_up` to `ready`, and through `closing` back
 * to `away`. If opening goes wrong it is `failed`, and if closing does it is `left`.
 */
export type Phase =
  "away" | "opening" | "failed" | "checked_out" | "setting_up" | "ready" | "closing" | "left";

/** All that a job needs to know of a worktree. A copy lies beside it, for a database that has forgotten it. */
export interface WorktreeFacts {
  /** That of the conversation that it was made for. */
  id: string;
  path: string;
  project: string;
  /** The folder that all the repository's working trees share. */
  git_dir: string;
  /** The top of the owner's working tree that it stands in for. */
  source: string;
  /** The working tree that its included files first come from. */
  copies_from: string;
  branch: string;
  /** The branch that Beckon made for it, if any. */
  own_branch: string | null;
  /** The remote's branch that `branch` is to follow, if it has to be made. */
  upstream: string | null;
  base_ref: string | null;
  base_commit: string;
  /** Where `branch` begins if it has to be made: at first the base, later the commit that was last checked out. */
  head: string;
}

export interface WorktreeRow extends WorktreeFacts {
  state: Phase;
  job_id: string | null;
  /** It has never been ready. */
  is_new: number;
  /** Its branch is still to be named after the conversation. */
  is_unnamed: number;
  /** The owner has brought it back from Settings, so it stays although no conversation uses it. */
  is_pinned: number;
  /** Whether opening it may run what its files name. See trust.ts. */
  is_trusted: number;
  /** It is not trusted after all if an included file has changed since this time. */
  trusted_until: number | null;
  problem: string | null;
  /** `UnsavedWork`, as JSON. */
  unsaved: string | null;
}

export type WorktreeTable = ReturnType<typeof createWorktreeTable>;

export function createWorktreeTable(store: Store, events: EventLog) {
  const write = events.listWriter("worktrees");

  return {
    all: (): WorktreeRow[] => store.all("SELECT * FROM worktrees ORDER BY rowid DESC"),
    countOnDisk: (): number =>
      store.one<{ count: number }>("SELECT count(*) AS count FROM worktrees WHERE state != 'away'").count,
    find: (id: string): WorktreeRow | undefined => store.get("SELECT * FROM worktrees WHERE id = ?", id),
    holding: (folder: string): WorktreeRow | undefined =>
      store
        .all<WorktreeRow>("SELECT * FROM worktrees WHERE path = substr(?, 1, length(path))", folder)
        .find(({ path }) => isInside(path, folder)),
    insert(row: WorktreeFacts & Pick<WorktreeRow, "state"> & Partial<WorktreeRow>): void {
      const columns = Object.keys(row);
      write(`INSERT INTO worktrees (${columns}) VALUES (${columns.map(() => "?")})`, ...Object.values(row));
    },
    /** A key whose value is undefined is left as it is. */
    update(id: string, changes: Partial<WorktreeRow>): void {
      const given = Object.entries(changes).filter(([, value]) => value !== undefined);
      if (given.length === 0) return;
      const assignments = given.map(([column]) => `${column} = ?`);
      write(`UPDATE worktrees SET ${assignments} WHERE id = ?`, ...given.map(([, value]) => value), id);
    },
    remove: (id: string): void => write("DELETE FROM worktrees WHERE id = ?", id),

    setupOf: (project: string): string | undefined =>
      store.get<{ command: string }>("SELECT command FROM setup_commands WHERE project = ?", project)
        ?.command,
    setSetup: (project: string, command: string): void =>
      command
        ? write("INSERT OR REPLACE INTO setup_commands VALUES (?, ?)", project, command)
        : write("DELETE FROM setup_commands WHERE project = ?", project),

    startCommitOf: (conversationId: string): string | undefined =>
      store.get<{ id: string }>(
        "SELECT commit_id AS id FROM start_commits WHERE conversation_id = ?",
        conversationId,
      )?.id,
    setStartCommit: (conversationId: string, commit: string): void =>
      void store.run("INSERT INTO start_commits VALUES (?, ?)", conversationId, commit),
  };
}

/** For a folder in a worktree, the same folder of the owner's working tree. */
export function sourceOf(table: WorktreeTable, folder: string): string | undefined {
  const row = table.holding(folder);
  return row && join(row.source, relative(row.path, folder));
}

export function factsOf(row: WorktreeFacts): WorktreeFacts {
  const { id, path, project, git_dir, source, copies_from } = row;
  const { branch, own_branch, upstream, base_ref, base_commit, head } = row;
  return {
    id,
    path,
    project,
    git_dir,
    source,
    copies_from,
    branch,
    own_branch,
    upstream,
    base_ref,
    base_commit,
    head,
  };
}

export function versionOf({ state, unsaved }: WorktreeRow): string {
  return Bun.hash(`${state} ${unsaved}`).toString(36);
}

/** Beckon takes it to be on disk, and it is not. */
export function wasDeleted({ state, path }: WorktreeRow): boolean {
  return state === "ready" && !existsSync(join(path, ".git"));
}
