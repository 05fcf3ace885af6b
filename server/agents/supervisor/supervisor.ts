import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import {
  hookSocketPath,
  type Launch,
  receiptsPath,
  type WorkerCommand,
  type WorkerEvent,
  type WorkerFrame,
  type WorkerSpec,
  workerEventSchema,
  workerFrameSchema,
} from "../../../shared/agents/worker.ts";
import type { Home } from "../../platform/config/home.ts";
import { log, logged } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { VERSION } from "../../platform/config/version.ts";
import { readText } from "../../platform/files/text-file.ts";
import { createHook } from "../../platform/hook.ts";
import { leaderLives, retireProcessTree } from "../../platform/processes/process-tree.ts";
import type { Store } from "../../platform/store/store.ts";
import { type Link, openLink } from "./link.ts";
import { spawnWorker, workerLogPath } from "./spawn.ts";
import { createWorkerTable, type Worker } from "./worker-table.ts";

export type WorkerLoss =
  | { cause: "died" }
  /** An earlier relay died while starting it, so it never had a command. */
  | { cause: "never_reached" }
  | { cause: "could_not_start"; logPath: string };

export type Supervisor = ReturnType<typeof createSupervisor>;

export interface SupervisorOptions {
  store: Store;
  home: Home;
  /** The folder of the relay's build. A worker that another build started is outdated. */
  build: string;
}

const EXIT_TIMEOUT_MS = 4000;
const RETRY_MS = 5000;

export function createSupervisor({ store, home, build }: SupervisorOptions) {
  const hooks = {
    event: createHook<[worker: Worker, event: WorkerEvent]>(),
    loss: createHook<[conversationId: string, loss: WorkerLoss]>(),
    gone: createHook<[conversationId: string]>(),
  };
  const workers = createWorkerTable(store);
  const links = new Map<string, Link>();
  const underway = new Set<Promise<void>>();
  const socketOf = (workerId: string): string => join(home.sockets, `${workerId}.sock`);

  function track(doing: string, work: Promise<void>): void {
    const tracked = work
      .catch((error) => log(`Failed while ${doing}`, error))
      .finally(() => underway.delete(tracked));
    underway.add(tracked);
  }

  async function launch(workerId: string, conversationId: string, spec: WorkerSpec): Promise<void> {
    try {
      if (!isWanted(workerId)) return;
      await spawnWorker({
        home,
        build,
        workerId,
        conversationId,
        spec,
        remember: (tree) => workers.setTree(workerId, tree),
      });
    } finally {
      if (isWanted(workerId))
        follow(workerId, { cause: "could_not_start", logPath: workerLogPath(home, conversationId) });
    }
  }

  function isWanted(workerId: string): boolean {
    return workers.find(workerId)?.leaving === false;
  }

  function follow(workerId: string, ifNeverContacted: WorkerLoss): void {
    const link = openLink({
      socketPath: socketOf(workerId),
      greeting: () => ({ type: "hello", acked: workers.find(workerId)?.lastEvent ?? 0 }),
      receive(frames) {
        const greets = frames.some((frame) => frame.type === "hello");
        try {
          store.commit(() => receive(workerId, link, frames), greets ? "synced" : "lazy");
        } catch (error) {
          if (explainStorageFault(error)) throw error;
          for (const frame of frames) receiveOrSkip(workerId, link, frame);
        }
      },
      workerLives() {
        const tree = workers.find(workerId)?.tree;
        return tree !== undefined && leaderLives(tree);
      },
      onLoss() {
        const worker = workers.find(workerId);
        if (!worker || worker.leaving) return;
        store.commit(() => {
          receive(workerId, link, readReceipts(socketOf(workerId)));
          retire(worker.conversationId);
          hooks.loss.run(worker.conversationId, worker.contacted ? { cause: "died" } : ifNeverContacted);
        });
      },
    });
    links.set(workerId, link);
  }

  function receive(workerId: string, link: Link, frames: WorkerFrame[]): void {
    for (const frame of frames) {
      const worker = workers.find(workerId);
      if (!worker || worker.leaving) return;
      if (frame.type === "ack") workers.acknowledge(workerId, frame.number);
      else if (frame.type === "hello") {
        workers.acknowledge(workerId, frame.acked);
        // Commands are sent from now on, so if this worker dies, its agent may already have the prompt.
        workers.setContacted(workerId);
        for (const numbered of workers.unacknowledged(workerId)) {
          store.afterCommit(() => link.send({ type: "command", ...numbered }));
        }
      } else {
        if (frame.number > worker.lastEvent) apply(worker, frame.number, frame.event);
        store.afterCommit(() => link.send({ type: "ack", number: frame.number }), "worker-ack");
      }
    }
  }

  /**
   * Skips an event that cannot be applied. Otherwise the worker would resend it for ever and block all later
   * ones.
   */
  function receiveOrSkip(workerId: string, link: Link, frame: WorkerFrame): void {
    try {
      store.commit(() => receive(workerId, link, [frame]));
    } catch (error) {
      if (explainStorageFault(error) || frame.type !== "event") throw error;
      log(`Skipped event ${frame.number} of worker ${workerId}`, error);
      workers.setLastEvent(workerId, frame.number);
      link.send({ type: "ack", number: frame.number });
    }
  }

  function apply(worker: Worker, number: number, event: unknown): void {
    workers.setLastEvent(worker.id, number);
    const parsed = workerEventSchema.safeParse(event);
    if (parsed.success) hooks.event.run(worker, parsed.data);
    else log(`Skipped event ${number} of worker ${worker.id}`, parsed.error.issues);
  }

  function retire(conversationId: string): void {
    const worker = workers.ofConversation(conversationId);
    if (!worker || worker.leaving) return;
    store.commit(() => {
      workers.setLeaving(worker.id);
      store.afterCommit(() => track("ending a worker", reap(worker)));
    });
  }

  async function reap({ id, conversationId, tree }: Worker): Promise<void> {
    links.get(id)?.close();
    links.delete(id);
    if (tree) await retireProcessTree(tree, EXIT_TIMEOUT_MS);
    const socket = socketOf(id);
    for (const path of [socket, receiptsPath(socket), hookSocketPath(socket)]) rmSync(path, { force: true });
    forget(id, conversationId);
  }

  /**
   * The conversation cannot start another worker until this row is deleted, so a storage fault is retried.
   */
  function forget(workerId: string, conversationId: string): void {
    try {
      store.commit(() => {
        workers.remove(workerId);
        hooks.gone.run(conversationId);
      });
    } catch (error) {
      if (!explainStorageFault(error)) throw error;
      log("Could not note that a worker has gone", error);
      setTimeout(logged("ending a worker", forget), RETRY_MS, workerId, conversationId).unref();
    }
  }

  return {
    /** Each listener runs inside a transaction. */
    on: {
      event: hooks.event.add,
      /** The worker ended or became unreachable, and the relay had not asked it to end. */
      loss: hooks.loss.add,
      /** Its processes are gone, so another may start. */
      gone: hooks.gone.add,
    },
    find: workers.ofConversation,
    /** Whether a new worker would be any different from this one. */
    isOutdated: (worker: Worker, launch: Launch): boolean =>
      worker.fingerprint !== fingerprintOf(build, launch),
    /** Joins the running transaction; the process starts after the commit. */
    start(conversationId: string, given: Omit<WorkerSpec, "version" | "socketPath" | "home">): void {
      const workerId = crypto.randomUUID().replaceAll("-", "").slice(0, 16);
      const spec: WorkerSpec = {
        ...given,
        attachments: join(home.uploads, conversationId),
        home: { root: home.root, sockets: home.sockets, agents: home.agents },
        version: VERSION,
        socketPath: socketOf(workerId),
      };
      workers.insert(workerId, conversationId, fingerprintOf(build, spec.launch));
      store.afterCommit(() => track("starting a worker", launch(workerId, conversationId, spec)));
    },
    /** Stores a command until the worker acknowledges it. Does nothing if there is no worker to take it. */
    send(conversationId: string, command: WorkerCommand): void {
      const worker = workers.ofConversation(conversationId);
      if (!worker || worker.leaving) return;
      const numbered = workers.addCommand(worker.id, command);
      store.afterCommit(() => links.get(worker.id)?.send({ type: "command", ...numbered }));
    },
    /** Ends the worker and all that it started. */
    retire,
    removeLog: (conversationId: string): void => rmSync(workerLogPath(home, conversationId), { force: true }),
    /** Finds the workers that an earlier relay left. */
    recover(): void {
      for (const worker of workers.all()) {
        if (worker.leaving) track("ending a worker", reap(worker));
        else follow(worker.id, { cause: "never_reached" });
      }
    },
    /** Waits for workers that are starting or ending, then disconnects from the rest, which keep running. */
    async release(): Promise<void> {
      while (underway.size > 0) await Promise.all(underway);
      for (const link of links.values()) link.close();
    },
  };
}

function fingerprintOf(build: string, launch: Launch): string {
  return Bun.SHA256.hash(JSON.stringify([basename(build), launch]), "base64");
}

/**
 * Reads the file in which a worker records each answer that it gave its agent, in case it dies before the
 * relay has heard.
 */
function readReceipts(socketPath: string): WorkerFrame[] {
  try {
    return Bun.JSONL.parse(readText(receiptsPath(socketPath))).map((frame) => workerFrameSchema.parse(frame));
  } catch (error) {
    log("Could not read a worker's receipts", error);
    return [];
  }
}
