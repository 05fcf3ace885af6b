import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { WORKER } from "../../platform/build/format.ts";
import type { Home } from "../../platform/config/home.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { bunCommand } from "../../platform/processes/bun-command.ts";
import { type ProcessTree, treeOf, WORKER_VARIABLE } from "../../platform/processes/process-tree.ts";

/** A worker mostly waits, so it does without the JIT compiler, which would add half again to its memory. */
export function workerCommand(build: string): string[] {
  const bundle = join(build, WORKER);
  // The owner may empty the cache while the relay runs.
  const program = existsSync(bundle) ? bundle : join(PACKAGE_ROOT, "server", "agents", "worker", "main.ts");
  return ["/usr/bin/env", "BUN_JSC_useJIT=0", ...bunCommand("--smol", program)];
}

export interface SpawnOptions {
  home: Home;
  build: string;
  workerId: string;
  conversationId: string;
  spec: WorkerSpec;
  /**
   * Stores the process tree. The worker gets its spec only after this, so if the relay dies first, the worker
   * exits and no untracked process is left.
   */
  remember(tree: ProcessTree): void;
}

export function workerLogPath(home: Home, conversationId: string): string {
  return join(home.logs, `worker-${conversationId}.log`);
}

/** Starts a worker in a session of its own, and resolves when it listens or has exited. */
export async function spawnWorker({
  home,
  build,
  workerId,
  conversationId,
  spec,
  remember,
}: SpawnOptions): Promise<void> {
  mkdirSync(home.logs, { recursive: true, mode: 0o700 });
  const logFile = openSync(workerLogPath(home, conversationId), "w", 0o600);
  const mark = { [WORKER_VARIABLE]: workerId };
  const { PATH, HOME } = process.env;
  let child: Bun.Subprocess<"pipe", "pipe">;
  try {
    const env = { PATH, HOME, DO_NOT_TRACK: "1", ...mark };
    child = Bun.spawn(workerCommand(build), {
      cwd: home.root,
      env,
      detached: true,
      stdio: ["pipe", "pipe", logFile],
    });
  } finally {
    closeSync(logFile);
  }
  child.unref();

  try {
    const tree = treeOf(child.pid, workerId);
    if (tree) remember(tree);
    const marked: WorkerSpec = { ...spec, launch: { ...spec.launch, env: { ...spec.launch.env, ...mark } } };
    child.stdin.write(JSON.stringify(marked));
  } finally {
    await child.stdin.end();
  }
  const output = child.stdout.getReader();
  await output.read();
  await output.cancel();
}
