// Keeps each worktree open while a conversation needs it, and put away otherwise. Every step is chosen from what is
// stored, so a new relay goes on where the last one stopped.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { NoticeLevel } from "../../../shared/conversations/items.ts";
import type { Job } from "../../../shared/features/jobs.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { endOf, oneLine } from "../../../shared/text/clip.ts";
import { log } from "../../platform/config/log.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { readText } from "../../platform/files/text-file.ts";
import { bunCommand } from "../../platform/processes/bun-command.ts";
import { nextBatch } from "../../platform/store/next-batch.ts";
import type { WorktreeDeps } from "./deps.ts";
import type { Order, Report } from "./job/order.ts";
import { annexOf, hasSpares } from "./places.ts";
import type { SetAside } from "./spare-copies.ts";
import { trustOnReturn } from "./trust.ts";
import { activeUsersOf, usersOf } from "./users.ts";
import { factsOf, type Phase, type WorktreeRow, wasDeleted } from "./worktree-table.ts";

export type Lifecycle = ReturnType<typeof createLifecycle>;

const PROGRAM = join(PACKAGE_ROOT, "server", "features", "worktrees", "job", "main.ts");
/** The end of a deleted conversation's processes is announced by no event. */
const QUIET_CHECK_MS = 250;
const RETRY_MS = 2000;
const TRIES_AFTER_KILL = 3;
const PREPARING: Phase[] = ["opening", "checked_out", "setting_up"];

export function createLifecycle(deps: WorktreeDeps) {
  const { store, events, alarms, home, table, conversations, supervisor, jobs, checkpoints } = deps;
  const closing = new AbortController();
  const running = new Map<string, Promise<void>>();
  /** Jobs that were stopped because their conversation was archived or deleted, and not by the owner. */
  const interrupted = new Set<string>();
  /** Conversations that have left and may still have processes, by worktree. */
  const departed = new Map<string, string[]>();
  const kills = new Map<string, number>();

  const reportPathOf = (id: string): string => join(home.cache, `worktree-${id}.json`);
  const isWanted = (row: WorktreeRow): boolean => row.is_pinned === 1 || activeUsersOf(deps, row).length > 0;

  function tell(row: WorktreeRow, level: NoticeLevel, text: string): void {
    const active = activeUsersOf(deps, row);
    for (const { id } of active.length > 0 ? active : usersOf(deps, row))
      conversations.notice(id, level, text);
  }

  /** The conversation in whose transcript a job should show. */
  function watcherOf(row: WorktreeRow): string | undefined {
    const active = activeUsersOf(deps, row);
    return (active.find(({ id }) => conversations.read.waitingMessages(id).length > 0) ?? active[0])?.id;
  }

  function order(row: WorktreeRow, action: Order["action"]): void {
    const isOpening = action === "open";
    const trust = isOpening && !row.is_new ? trustOnReturn(deps, activeUsersOf(deps, row)) : row;
    const given: Order = {
      action,
      home: home.root,
      worktree: factsOf(row),
      isNew: row.is_new === 1,
      isSeeded: checkpoints.willSeed(row.id),
      setsUp: Boolean(table.setupOf(row.project)),
      isTrusted: isOpening && trust.is_trusted === 1,
      trustedUntil: trust.trusted_until,
      reportPath: reportPathOf(row.id),
    };
    const id = crypto.randomUUID();
    rmSync(given.reportPath, { force: true });
    const { files, replaced } = annexOf(row.path);
    if (isOpening && row.unsaved !== null && ![files, replaced, row.path].some((each) => existsSync(each)))
      tell(row, "warning", `The uncommitted work that was kept in ${files} is no longer there.`);
    table.update(row.id, { state: isOpening ? "opening" : "closing", job_id: id, problem: null });
    jobs.start({
      id,
      conversationId: isOpening ? watcherOf(row) : undefined,
      title: isOpening ? `${row.is_new ? "Make" : "Bring back"} the worktree` : "Put a worktree away",
      command: bunCommand(PROGRAM, JSON.stringify(given)),
      cwd: home.root,
    });
  }

  /** Undefined if the job was erased with its conversation. */
  async function endOfJob(id: string): Promise<Job | undefined> {
    try {
      return await jobs.ended(id, closing.signal);
    } catch (error) {
      if (error instanceof Refusal && error.code === "not_found") return undefined;
      throw error;
    }
  }

  function afterOrder(row: WorktreeRow, job: Job | undefined): void {
    const text = readText(reportPathOf(row.id));
    store.afterCommit(() => rmSync(reportPathOf(row.id), { force: true }));
    if (!text) {
      afterKill(row, job);
      return;
    }
    const { action, problem, notices, branch, head, isTrusted, unsaved }: Report = JSON.parse(text);
    kills.delete(row.id);
    for (const notice of notices) tell(row, "warning", notice);
    table.update(row.id, {
      branch,
      head,
      unsaved: unsaved ? JSON.stringify(unsaved) : problem ? undefined : null,
    });
    if (problem) fail(row, problem);
    else if (action === "open") {
      table.update(row.id, { state: "checked_out", is_trusted: Number(isTrusted) });
      for (const { id } of usersOf(deps, row)) conversations.placeInWorktree(id, { branch });
    } else if (action === "forget" && !unsaved && usersOf(deps, row).length === 0) table.remove(row.id);
    else table.update(row.id, { state: "away" });
  }

  /** The job ended without a report. */
  function afterKill(row: WorktreeRow, job: Job | undefined): void {
    const tries = (kills.get(row.id) ?? 0) + 1;
    kills.set(row.id, tries);
    if (job?.state === "stopped" && row.state === "opening" && !interrupted.delete(job.id))
      fail(row, "It was stopped.");
    else if (job?.state === "failed" && tries >= TRIES_AFTER_KILL)
      fail(row, job.cause ?? endOf(job.output.trim(), 500));
    else table.update(row.id, { state: "left" });
  }

  function fail(row: WorktreeRow, problem: string): void {
    kills.delete(row.id);
    const isOpening = row.state !== "closing";
    table.update(row.id, { state: isOpening ? "failed" : "left", problem });
    const isAwaited = usersOf(deps, row).some(({ id }) => conversations.read.isBusy(id));
    if (isOpening && !isAwaited) tell(row, "error", notReady(problem));
    // The same item each time, as this is tried again at every start.
    if (!isOpening) {
      const notice = {
        kind: "notice",
        level: "warning",
        text: `The worktree was not put away. ${problem}`,
      } as const;
      for (const { id } of usersOf(deps, row)) conversations.addItem(id, notice, `worktree-left-${id}`);
    }
  }

  async function seed(row: WorktreeRow): Promise<void> {
    try {
      const written = conversations.find(row.id) ? await checkpoints.seedWorktree(row.id, row.path) : [];
      if (written.length > 0 && table.setupOf(row.project))
        (await import("./spare-copies.ts")).makeSpares(row.path, written);
      table.update(row.id, { is_new: 0 });
    } catch (error) {
      closing.signal.throwIfAborted();
      store.commit(() => fail(row, messageOf(error)));
    }
  }

  function setUp(row: WorktreeRow): void {
    const command = table.setupOf(row.project);
    const conversationId = watcherOf(row);
    if (command && conversationId && row.is_trusted) {
      const id = crypto.randomUUID();
      table.update(row.id, { state: "setting_up", job_id: id });
      const env = { BECKON_PROJECT: row.source };
      jobs.start({
        id,
        conversationId,
        title: `Set up: ${oneLine(command, 120)}`,
        command: ["/bin/sh", "-c", command],
        cwd: row.path,
        env,
      });
      return;
    }
    if (command && conversationId) withoutSetup(row, "was not run, as it could run code that an agent wrote");
    table.update(row.id, { state: "ready" });
  }

  function afterSetup(row: WorktreeRow, job: Job | undefined): void {
    const isCutShort = !job || (interrupted.delete(job.id) && job.state !== "done");
    table.update(row.id, { state: isCutShort ? "left" : "ready" });
    if (!isCutShort && job.state !== "done")
      withoutSetup(row, job.state === "stopped" ? "was stopped" : "failed");
  }

  async function restoreKept(row: WorktreeRow): Promise<void> {
    // If it is wanted again, it must be opened again, so that set-up does not run without copies.
    if (row.state === "checked_out") table.update(row.id, { state: "left" });
    const { restoreSpares } = await import("./spare-copies.ts");
    const { restored, stranded } = await restoreSpares(row.path);
    const listed = ({ names }: SetAside): string => oneLine(names.join(", "), 300);
    if (restored.names.length > 0) {
      const cause = `Uncommitted work changed while the set-up command ran, and is put back as it was: ${listed(restored)}.`;
      const where = existsSync(restored.folder) ? ` The changed versions are in ${restored.folder}.` : "";
      tell(row, "info", cause + where);
    }
    if (stranded.names.length > 0) {
      const cause = `Uncommitted work could not be put back, as its folder changed while the set-up command ran: ${listed(stranded)}.`;
      tell(row, "warning", `${cause} Copy it from ${stranded.folder}.`);
    }
    // Until now it was listed as being prepared.
    store.commit(() => events.announce({ type: "changed", topic: "worktrees" }));
  }

  function withoutSetup(row: WorktreeRow, outcome: string): void {
    const way =
      "The conversation goes on without it. Ask the agent to run it, or change it under Settings → Projects.";
    tell(row, "warning", `The set-up command ${outcome}. ${way}`);
    const note = `This worktree's set-up command ${outcome}, so dependencies may be missing. It is: ${table.setupOf(row.project)}`;
    for (const { id } of activeUsersOf(deps, row)) conversations.tellAgent(id, note);
  }

  function isQuiet(row: WorktreeRow): boolean {
    if (jobs.usesFolder(row.path)) return false;
    const users = usersOf(deps, row).map(({ id }) => id);
    return ![row.id, ...(departed.get(row.id) ?? []), ...users].some((id) => {
      const worker = supervisor.find(id);
      // One that has changed folder may have a new agent there by now.
      const hasAgentHere = users.includes(id)
        ? worker || conversations.find(id)?.state === "working"
        : worker?.leaving;
      return hasAgentHere || jobs.isRunningIn(id) || checkpoints.isAtWork(id);
    });
  }

  /** Two jobs at once could each delete its branch because the other's has the same commit. */
  function isAnotherClosing({ id, git_dir }: WorktreeRow): boolean {
    return table
      .all()
      .some((other) => other.state === "closing" && other.git_dir === git_dir && other.id !== id);
  }

  /** Begins whatever comes next. Gives something to wait for, true to be called again, or false if all is as it should be. */
  function step(row: WorktreeRow): Promise<unknown> | boolean {
    const { id, state, job_id: jobId, problem } = row;
    if (jobId !== null) {
      return endOfJob(jobId).then((job) =>
        store.commit(() => {
          table.update(id, { job_id: null });
          (state === "setting_up" ? afterSetup : afterOrder)(row, job);
        }),
      );
    }
    const wanted = isWanted(row);
    if ((state === "ready" || !wanted) && hasSpares(row.path)) return restoreKept(row);
    const isOrphan = !wanted && usersOf(deps, row).length === 0;
    const isSettled = wanted
      ? state === "ready" || state === "failed"
      : (state === "left" && problem !== null) || (state === "away" && (!isOrphan || row.unsaved !== null));
    if (isSettled) return false;
    if (wanted && state === "checked_out" && row.is_new) return seed(row);
    const mustWait = jobs.isErasing() || !(wanted || isQuiet(row)) || (isOrphan && isAnotherClosing(row));
    if (mustWait) return nextBatch(events, () => true, closing.signal, QUIET_CHECK_MS);
    store.commit(() => {
      if (wanted && state === "checked_out") setUp(row);
      else order(row, wanted ? "open" : isOrphan ? "forget" : "close");
    });
    departed.delete(id);
    return true;
  }

  async function run(id: string): Promise<void> {
    try {
      // Out of the transaction's effects, and so that `running` is set before it is cleared.
      await Promise.resolve();
      while (true) {
        closing.signal.throwIfAborted();
        const row = table.find(id);
        const next = row && step(row);
        if (!next) return;
        await next;
      }
    } finally {
      running.delete(id);
    }
  }

  /** Resolves once the worktree is as it should be, or cannot be. */
  function settle(id: string): Promise<void> {
    const settling = running.get(id) ?? run(id);
    running.set(id, settling);
    return settling;
  }

  function nudge(id: string): void {
    settle(id).catch((error: unknown) => {
      if (closing.signal.aborted) return;
      log("Could not go on with a worktree", error);
      alarms.set(`worktree-${id}`, Date.now() + RETRY_MS, () => nudge(id));
    });
  }

  /** Lets a step that went wrong be tried again, and goes on once the running transaction is stored. */
  function retry({ id, state }: WorktreeRow): void {
    store.commit(() => {
      if (state === "failed" || state === "left") table.update(id, { state: "left", problem: null });
      store.afterCommit(() => nudge(id));
    });
  }

  return {
    retry,
    isWanted,
    isSettingUp(row: WorktreeRow): boolean {
      const isDue = row.state !== "ready" && row.state !== "failed" && isWanted(row);
      return isDue || PREPARING.includes(row.state) || hasSpares(row.path);
    },
    /** A conversation in it has been archived or deleted, or has changed folder. */
    release(row: WorktreeRow, conversationId: string): void {
      if (row.job_id) interrupted.add(row.job_id);
      if (wasDeleted(row)) checkpoints.noteDeleted(conversationId, row.path);
      departed.set(row.id, [...(departed.get(row.id) ?? []), conversationId]);
      retry(row);
    },
    /** Resolves once an agent can work there. Throws the cause if it cannot. */
    async ensureReady(row: WorktreeRow, conversationId: string): Promise<void> {
      if (wasDeleted(row)) {
        store.commit(() => {
          table.update(row.id, { state: "left", branch: conversations.get(conversationId).branch });
          // An agent that is still running would stay in the deleted folder.
          for (const { id } of usersOf(deps, row))
            if (!conversations.get(id).turn) conversations.endAgent(id);
          if (existsSync(annexOf(row.path).files)) return;
          tell(row, "warning", WAS_DELETED);
          checkpoints.noteDeleted(conversationId, row.path);
          for (const { id } of usersOf(deps, row)) conversations.tellAgent(id, `[${WAS_DELETED}]`);
        });
      } else if (row.state === "failed") retry(row);
      await settle(row.id);
      const settled = table.find(row.id);
      if (settled?.state === "failed") throw new Refusal("conflict", notReady(settled.problem ?? ""));
    },
    remove(row: WorktreeRow): void {
      store.commit(() => {
        order(row, "remove");
        const text = "The worktree was removed, with all that was not committed.";
        for (const { id } of usersOf(deps, row)) {
          conversations.notice(id, "info", text);
          conversations.tellAgent(id, `[${text}]`);
        }
      });
      nudge(row.id);
    },
    stop: (): void => closing.abort(),
  };
}

const WAS_DELETED =
  "The worktree's folder had been deleted, so it is being made again from its branch. What was not committed went with the folder.";

function notReady(problem: string): string {
  return `The worktree is not ready. ${problem.replace(/\.?$/, ".")} Send a message to try again.`;
}
