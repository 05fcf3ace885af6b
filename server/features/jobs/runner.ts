// A program: runs one job, and records its output and its result in its folder, with or without a relay.
// It writes a byte on its socket when there is new output, and the socket's closing tells a relay that it has ended.

import { existsSync, rmSync } from "node:fs";
import { hasCode, messageOf } from "../../../shared/http/errors.ts";
import { signalMembers, treeOf, WORKER_VARIABLE } from "../../platform/processes/process-tree.ts";
import { type JobResult, type JobSpec, jobFolder, jobSocket } from "./job-folder.ts";

const NOTIFY_MS = 250;
/** Something that the command left in the background may hold its output open for ever. */
const DRAIN_MS = 500;

const [path, sockets] = process.argv.slice(2);
if (!path || !sockets) throw new Error("Name the job's folder and the folder for its socket.");
const folder = jobFolder(path);
const tree = treeOf(process.pid, folder.mark);
const socketPath = jobSocket(sockets, process.pid);
const relays = new Set<Bun.Socket>();
let isNotifying = false;

function notify(): void {
  if (isNotifying) return;
  isNotifying = true;
  setTimeout(() => {
    isNotifying = false;
    for (const relay of relays) relay.write(".");
  }, NOTIFY_MS);
}

async function record(output: ReadableStream<Uint8Array>): Promise<void> {
  for await (const bytes of output) {
    try {
      folder.append(bytes);
    } catch (error) {
      // On a full disk the output is lost and the command goes on, since it may be the one that makes room.
      if (!hasCode(error, "ENOSPC", "EDQUOT")) throw error;
    }
    notify();
  }
}

async function run({ command, cwd, env }: JobSpec): Promise<JobResult> {
  if (!existsSync(cwd)) return { cause: `The folder ${cwd} is missing. Put it back and try again.` };
  // The shell only joins the two outputs into one pipe, which keeps their order. It reads no argument as code.
  const child = Bun.spawn(["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", ...command], {
    cwd,
    env: { ...env, [WORKER_VARIABLE]: folder.mark },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const recorded = record(child.stdout);
  const exitCode = await child.exited;
  await Promise.race([recorded, Bun.sleep(DRAIN_MS)]);
  if (!child.signalCode) return { exitCode };
  return {
    cause: `It was ended by ${child.signalCode}, as in a shutdown or when memory runs out. Try again.`,
  };
}

rmSync(socketPath, { force: true });
Bun.listen({
  unix: socketPath,
  socket: {
    open: (relay) => void relays.add(relay),
    close: (relay) => void relays.delete(relay),
    data: () => undefined,
  },
});
process.on("SIGTERM", () => tree && signalMembers(tree, "SIGTERM"));
try {
  const spec = folder.spec();
  if (spec && tree && folder.claim(tree)) {
    // The relay waits for this line. `console.log` does not mind if that relay has died.
    console.log("claimed");
    const result = await run(spec).catch((error: unknown) => ({
      cause: `It could not be run: ${messageOf(error)}`,
    }));
    folder.writeResult(result);
  }
} catch (error) {
  console.error(messageOf(error));
} finally {
  rmSync(socketPath, { force: true });
  // Ends what the command left in its process group. A daemon has left the group, and others may be using it.
  process.kill(-process.pid, "SIGKILL");
}
