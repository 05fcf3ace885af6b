// Removes a deleted conversation's files and leftover text. A trigger records each deletion in `erasures`, so
// only conversations known to be deleted are erased, and if the relay dies halfway, the next one finishes.

import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { workerLogPath } from "../../agents/supervisor/spawn.ts";
import type { Supervisor } from "../../agents/supervisor/supervisor.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { log } from "../../platform/config/log.ts";
import type { DiskReserve } from "../../platform/store/disk-reserve.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";

interface ErasureOptions {
  home: Home;
  store: Store;
  conversations: Pick<Conversations, "on" | "purgeSearchIndex">;
  alarms: Alarms;
  reserve: DiskReserve;
  supervisor: Pick<Supervisor, "find">;
}

const POLL_MS = 25;
const RETRY_MS = 60_000;
/** VACUUM blocks the relay, so a database larger than this is vacuumed once, after deletions have paused. */
const SMALL_BYTES = 16 * 2 ** 20;
const QUIET_MS = 30_000;
/** The agent chooses its session id, and a short one could match the names of unrelated files. */
const SHORTEST_SESSION_ID = 16;

export function createErasure({ home, store, conversations, alarms, reserve, supervisor }: ErasureOptions) {
  const eraseIn = (delay: number): void => alarms.set("erasure", Date.now() + delay, () => erase("now"));

  function erase(when: "now" | "now_if_small"): void {
    try {
      const ids = store.all<{ id: string }>("SELECT conversation_id AS id FROM erasures").map(({ id }) => id);
      if (ids.length === 0) return;
      for (const id of ids) removeFiles(id);
      if (ids.some(isStillInUse)) alarms.set("erasure", Date.now() + POLL_MS, () => erase(when));
      else if (when === "now_if_small" && store.usedBytes() > SMALL_BYTES) eraseIn(QUIET_MS);
      else if (!rewriteDatabase()) eraseIn(RETRY_MS);
      reserve.fill();
    } catch (error) {
      log("Could not erase a deleted conversation yet", error);
      eraseIn(RETRY_MS);
    }
  }

  /**
   * Erasing waits for the agent, which may save its history as it exits, and for pushes that still hold the
   * text.
   */
  function isStillInUse(id: string): boolean {
    const sql =
      "SELECT 1 FROM (SELECT subject FROM pushes UNION ALL SELECT subject FROM peer_pushes) WHERE instr(subject, ?)";
    return Boolean(supervisor.find(id) ?? store.get(sql, id));
  }

  function removeFiles(conversationId: string): void {
    const sessions = store.all<{ provider: string; id: string }>(
      `SELECT provider, session_id AS id FROM agent_sessions WHERE conversation_id = ? AND session_id NOT IN (
         SELECT session_id FROM agent_sessions WHERE conversation_id IN (SELECT id FROM conversations))`,
      conversationId,
    );
    const paths = [
      join(home.uploads, conversationId),
      workerLogPath(home, conversationId),
      ...sessions.flatMap(({ provider, id }) => historyFiles(join(home.providers, provider), id)),
    ];
    for (const path of paths) rmSync(path, { recursive: true, force: true });
  }

  /** SQLite leaves deleted text in the file and its log until both are written anew. False if that must wait. */
  function rewriteDatabase(): boolean {
    if (reserve.freeBytes() < 2 * store.usedBytes()) return false;
    conversations.purgeSearchIndex();
    if (!store.vacuum()) return false;
    store.commit(() => {
      store.run("DELETE FROM agent_sessions WHERE conversation_id NOT IN (SELECT id FROM conversations)");
      store.run("DELETE FROM erasures");
    });
    return true;
  }

  conversations.on.deleted(() => store.afterCommit(() => erase("now_if_small")));

  return {
    start: (): void => erase("now_if_small"),
    /** Runs any postponed erasure now. */
    finish: (): void => erase("now"),
  };
}

/**
 * Every agent puts the session id in its history files' names. Links are not followed, because they lead to
 * the user's own folders.
 */
function historyFiles(folder: string, sessionId: string): string[] {
  if (sessionId.length < SHORTEST_SESSION_ID || !existsSync(folder)) return [];
  const options = { cwd: folder, absolute: true, dot: true, onlyFiles: false, followSymlinks: false };
  return [...new Bun.Glob("**").scanSync(options)].filter((path) => basename(path).includes(sessionId));
}
