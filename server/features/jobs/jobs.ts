// Slow work that the owner has asked for. The table says which jobs exist and how they ended; each one's
// command, claim and output are in its folder.

import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Job, JobKind, JobState, RunningJob } from "../../../shared/features/jobs.ts";
import type { GitAction } from "../../../shared/features/shipping.ts";
import { storageLimits } from "../../../shared/features/storage.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { Home } from "../../platform/config/home.ts";
import { log, logged } from "../../platform/config/log.ts";
import { isInside } from "../../platform/files/confine.ts";
import { createHook } from "../../platform/hook.ts";
import { refreshOwnersEnvironment } from "../../platform/processes/login-shell.ts";
import { bootId } from "../../platform/processes/process-table.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Alarms } from "../../platform/store/time.ts";
import { endJob, followJob } from "./follow.ts";
import { type JobFolder, type JobResult, jobFolder, terminalSocket } from "./job-folder.ts";
import { type JobRow, jobOf } from "./job-row.ts";
import { followServers } from "./servers.ts";

export interface NewJob {
  /** A UUID. */
  id: string;
  /** With one, it shows in that transcript unless it is a shell, and is stopped and erased with the conversation. */
  conversationId?: string;
  title: string;
  /** The whole argument list. No shell reads it. */
  command: string[];
  cwd: string;
  /** Added to the owner's environment. */
  env?: Record<string, string>;
  /** Variables of the owner's that it gets although an agent does not. */
  inherits?: string[];
  /** A folder of the job's own making, which is removed however the job ends. */
  scratch?: string;
  /** It runs on a pseudo-terminal, where the owner can type. */
  terminal?: boolean;
  /** Marks its transcript item as a step of shipping. */
  git?: GitAction;
  kind?: JobKind;
  /** It starts once this job has ended. */
  after?: string;
}

export type Jobs = ReturnType<typeof createJobs>["jobs"];

interface JobsOptions {
  home: Home;
  store: Store;
  events: EventLog;
  alarms: Alarms;
  conversations: Pick<Conversations, "on" | "addItem" | "reconsider">;
  now(): number;
}

const DAY_MS = 24 * 3600_000;
/** For a job that no transcript shows, from its end. */
const KEPT_MS = 7 * DAY_MS;
const RETRY_MS = 1000;

export function createJobs({ home, store, events, alarms, conversations, now }: JobsOptions) {
  const write = events.listWriter("jobs");
  /** By job, until its end is stored. */
  const following = new Map<string, Promise<void>>();
  /** Jobs whose new output has been announced and not yet fetched. So a job that nobody watches costs one event. */
  const unread = new Set<string>();
  const erasing = new Set<string>();
  const waiters = new Set<() => void>();
  const endHook = createHook<[jobId: string, state: JobState, job: Pick<Job, "title" | "conversationId">]>();
  const noteServers = followServers(conversations);
  let isClosed = false;

  const folderOf = (id: string): JobFolder => jobFolder(join(home.jobs, id));
  const idsOnDisk = (): string[] => (existsSync(home.jobs) ? readdirSync(home.jobs) : []);
  const rowOf = (id: string): JobRow | undefined => store.get("SELECT * FROM jobs WHERE id = ?", id);
  const idsWhere = (condition: string, ...values: (string | number)[]): string[] =>
    store.all<{ id: string }>(`SELECT id FROM jobs WHERE ${condition}`, ...values).map(({ id }) => id);
  const runningByHand = (): { cwd: string; conversationId: string }[] =>
    store.all(
      "SELECT cwd, conversation_id AS conversationId FROM jobs WHERE state = 'running' AND kind NOT NULL AND conversation_id NOT NULL ORDER BY rowid",
    );

  function find(id: string): Job | undefined {
    const row = rowOf(id);
    return row && jobOf(row, folderOf(id));
  }

  function get(id: string): Job {
    const job = find(id);
    if (!job) throw new Refusal("not_found", "There is no such job. It may have been removed since.");
    return job;
  }

  function start(job: NewJob): void {
    const { id, conversationId, title, command, cwd, scratch, git, kind, terminal = false, after } = job;
    if (rowOf(id)) return;
    write(
      `INSERT INTO jobs (id, conversation_id, title, scratch, kind, terminal, cwd, after_id)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[id, conversationId, title, scratch, kind, Number(terminal), cwd, after],
    );
    events.announce({ type: "changed", topic: "running_jobs" });
    if (conversationId && kind !== "shell")
      conversations.addItem(conversationId, { kind: "job", text: title, git }, id);
    const env = {
      ...(!terminal && { GIT_TERMINAL_PROMPT: "0" }),
      ...((terminal || kind) && { TERM: "xterm-256color", COLORTERM: "truecolor", CLICOLOR: "1" }),
      ...job.env,
    };
    folderOf(id).writeSpec({ command, cwd, env, inherits: job.inherits, kind, terminal, boot: bootId() });
    store.afterCommit(() => follow(id));
  }

  function follow(id: string): void {
    const followed = followToEnd(id).catch((error: unknown) => {
      log("Could not follow a job", error);
      alarms.set(`job-${id}`, now() + RETRY_MS, () => follow(id));
    });
    following.set(
      id,
      followed.finally(() => following.delete(id)),
    );
  }

  async function followToEnd(id: string): Promise<void> {
    const folder = folderOf(id);
    await following.get(rowOf(id)?.after_id ?? "");
    if (!folder.runner()) await refreshOwnersEnvironment();
    if (isClosed) return;
    if (rowOf(id)?.stopping) await endJob(folder);
    const result = await followJob(home, folder, () => announceOutput(id));
    if (isClosed) return;
    const row = rowOf(id);
    // The runner ends with the command, and what that started may still be there.
    if (row?.stopping) await endJob(folder);
    if (row?.scratch) {
      await rm(row.scratch, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) =>
        log(`Could not remove ${row.scratch}`, error),
      );
    }
    if (isClosed) return;
    if (row) storeEnd(row, result);
    unread.delete(id);
    for (const waiter of waiters) waiter();
    forgetOld();
  }

  const announceOutput = logged("announcing a job's output", (id: string): void => {
    if (isClosed) return;
    const row = rowOf(id);
    if (row) noteServers(row, folderOf(id));
    if (unread.has(id)) return;
    unread.add(id);
    events.announce({ type: "changed", topic: "jobs" });
  });

  function storeEnd(row: JobRow, result: JobResult): void {
    const { id, stopping } = row;
    const exitCode = "exitCode" in result ? result.exitCode : undefined;
    const cause = "cause" in result && !stopping ? result.cause : undefined;
    const state: JobState = stopping ? "stopped" : exitCode === 0 ? "done" : "failed";
    const sql = "UPDATE jobs SET state = ?, exit_code = ?, cause = ?, ended_at = ? WHERE id = ?";
    store.commit(() => {
      write(sql, state, exitCode, cause, now(), id);
      events.announce({ type: "changed", topic: "running_jobs" });
      noteServers({ ...row, state }, folderOf(id));
      endHook.run(id, state, { title: row.title, conversationId: row.conversation_id ?? undefined });
    });
  }

  function stop(id: string): void {
    if (rowOf(id)?.state !== "running" || folderOf(id).result()) return;
    store.run("UPDATE jobs SET stopping = 1 WHERE id = ?", id);
    store.afterCommit(() => {
      endJob(folderOf(id)).catch((error: unknown) => log("Could not stop a job", error));
    });
  }

  async function ended(id: string, signal: AbortSignal): Promise<Job> {
    while (rowOf(id)?.state === "running") {
      signal.throwIfAborted();
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (): void => resolve();
      waiters.add(wake);
      signal.addEventListener("abort", wake);
      await promise;
      waiters.delete(wake);
      signal.removeEventListener("abort", wake);
      signal.throwIfAborted();
    }
    return get(id);
  }

  function forget(id: string): void {
    write("DELETE FROM jobs WHERE id = ?", id);
    store.afterCommit(() => removeFolder(id));
  }

  function forgetOld(): void {
    for (const id of idsWhere(
      "(conversation_id IS NULL OR kind = 'shell') AND ended_at < ?",
      now() - KEPT_MS,
    ))
      store.commit(() => forget(id));
    removeOldOutput();
    alarms.set("old-jobs", now() + DAY_MS, forgetOld);
  }

  /** The row stays, so its transcript still says how the job ended. */
  function removeOldOutput(): void {
    const { jobOutputDays, jobsWithOutput } = storageLimits;
    const newestFirst = store.all<{ id: string; ended_at: number }>(
      "SELECT id, ended_at FROM jobs WHERE id IN (SELECT value FROM json_each(?)) AND ended_at NOT NULL ORDER BY ended_at DESC",
      JSON.stringify(idsOnDisk()),
    );
    for (const [newer, { id, ended_at }] of newestFirst.entries())
      if (newer >= jobsWithOutput || ended_at < now() - jobOutputDays * DAY_MS) folderOf(id).remove();
  }

  function removeFolder(id: string): void {
    const folder = folderOf(id);
    if (folder.result()) folder.remove();
    else {
      erasing.add(id);
      endJob(folder)
        .then(folder.remove)
        .catch((error: unknown) => log("Could not erase a job", error))
        .finally(() => erasing.delete(id));
    }
  }

  conversations.on.archived((id) => idsWhere("conversation_id = ?", id).forEach(stop));
  conversations.on.deleted((id) => idsWhere("conversation_id = ?", id).forEach(forget));

  const jobs = {
    /** Joins the running transaction, and starts after the commit. Does nothing if the id is known. */
    start: (job: NewJob): void => store.commit(() => start(job)),
    find,
    /** Among those that belong to no conversation. One that is being stopped counts as stopped. */
    latestTitled: (title: string): Pick<JobRow, "id" | "state"> | undefined =>
      store.get(
        "SELECT id, iif(stopping, 'stopped', state) AS state FROM jobs WHERE conversation_id IS NULL AND title = ? ORDER BY rowid DESC",
        title,
      ),
    /** Resolves when it has ended, across restarts of the relay too. Rejects if `signal` aborts, or the job is gone. */
    ended,
    /** The listener runs inside the transaction that stores any job's end. */
    onEnded: endHook.add,
    /** Whether one of Beckon's own jobs runs there. What the owner runs by hand may never end, and does not count. */
    isRunningIn: (conversationId: string): boolean =>
      idsWhere("conversation_id = ? AND state = 'running' AND kind IS NULL", conversationId).length > 0,
    /** Whether the owner runs something by hand that began in this folder or below it. */
    usesFolder: (folder: string): boolean => runningByHand().some(({ cwd }) => isInside(folder, cwd)),
    /** The owner's commands and shells in all conversations, oldest first. */
    runningByHand,
    /** Oldest first, and without those that are being stopped. With `cwd`, only those that began there. */
    runningIn: (conversationId: string, cwd?: string): RunningJob[] =>
      store
        .all<JobRow>(
          "SELECT * FROM jobs WHERE conversation_id = ? AND state = 'running' AND NOT stopping ORDER BY rowid",
          conversationId,
        )
        .filter((row) => cwd === undefined || row.cwd === cwd)
        .map(({ id, title, kind }) => ({ id, title, kind: kind ?? undefined })),
    /** For a device, which is then told of the job's next output. Throws a Refusal if there is no such job. */
    fetch(id: string): Job {
      unread.delete(id);
      return get(id);
    },
    /** Resolves once this relay no longer follows it. */
    followed: async (id: string): Promise<void> => following.get(id),
    /** Undefined unless it is running on a terminal. */
    terminalSocketOf(id: string): string | undefined {
      const row = rowOf(id);
      const runner = row?.terminal && row.state === "running" ? folderOf(id).runner() : undefined;
      return runner && terminalSocket(home.sockets, runner.pid);
    },
    /** Whether a job that has been forgotten, as with its conversation, may still have processes. */
    isErasing: (): boolean => erasing.size > 0,
    /** It is `running` until its processes have gone. */
    stop: (id: string): void => store.commit(() => stop(id)),
  };

  return {
    jobs,
    /** Goes on where an earlier relay stopped. */
    start(): void {
      // A folder without a row is left by a rollback, by a relay that died while erasing, or by a restore.
      for (const id of idsOnDisk()) if (!rowOf(id)) removeFolder(id);
      for (const id of idsWhere("state = 'running' ORDER BY rowid")) if (!following.has(id)) follow(id);
      logged("removing old jobs", forgetOld)();
    },
    /** Jobs live on, unless `all`. */
    async close(all: boolean): Promise<void> {
      if (all) {
        for (const id of idsWhere("state = 'running'")) jobs.stop(id);
        await Promise.all(following.values());
      }
      isClosed = true;
    },
  };
}
