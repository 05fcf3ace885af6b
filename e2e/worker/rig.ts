// A real worker holding the puppet, with the test in the relay's place on its socket.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createConnection } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { workerCommand } from "../../server/agents/supervisor/spawn.ts";
import { ensureBuild } from "../../server/platform/build/builds.ts";
import { openHome } from "../../server/platform/config/home.ts";
import { endProcessTree, treeOf } from "../../server/platform/processes/process-tree.ts";
import {
  type RelayFrame,
  type WorkerCommand,
  type WorkerEvent,
  type WorkerSpec,
  workerEventSchema,
} from "../../shared/agents/worker.ts";
import { restoreBuild } from "../rigs/builds.ts";
import { createPuppet } from "../rigs/puppet.ts";
import { until } from "../rigs/until.ts";

/** `command` runs in place of the puppet. */
export async function startLoneWorker(
  options: { command?: string[]; steers?: boolean } & Pick<WorkerSpec, "sessionId" | "inheritance"> = {},
) {
  const puppet = await createPuppet({ steers: options.steers });
  const home = openHome(mkdtempSync(join(tmpdir(), "beckon-")));
  const { command = puppet.providers.puppet.command, sessionId, inheritance } = options;
  const spec: WorkerSpec = {
    version: "1",
    socketPath: join(home.sockets, "worker.sock"),
    cwd: home.root,
    home,
    sessionId,
    inheritance,
    launch: {
      provider: "puppet",
      label: "Puppet",
      command,
      env: { PATH: "/usr/bin:/bin", HOME: home.root },
      folder: home.root,
    },
    tools: { controlSocket: home.controlSocket, token: "unused" },
  };
  const stdin = new Blob([JSON.stringify(spec)]);
  restoreBuild(home.root);
  const program = workerCommand(await ensureBuild(home.cache));
  const child = Bun.spawn(program, { stdin, env: { HOME: home.root }, detached: true });
  const tree = treeOf(child.pid, crypto.randomUUID());
  await child.stdout.getReader().read();
  let commands = 0;

  /** Acknowledges nothing unless `acknowledges`. */
  async function connect({ acked = 0, acknowledges = true } = {}) {
    const socket = createConnection(spec.socketPath);
    const write = (frame: RelayFrame) => void socket.write(`${JSON.stringify(frame)}\n`);
    const events: (WorkerEvent & { number: number })[] = [];
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    lines.on("line", (line) => {
      const { type, number, event } = JSON.parse(line);
      if (type !== "event") return;
      events.push({ ...workerEventSchema.parse(event), number });
      if (acknowledges) write({ type: "ack", number });
    });
    write({ type: "hello", acked });
    const [hello] = await once(lines, "line");
    const send = (command: WorkerCommand, number = ++commands) => write({ type: "command", number, command });
    const all = <T extends WorkerEvent["type"]>(type: T) =>
      events.filter((event): event is Extract<(typeof events)[number], { type: T }> => event.type === type);
    return {
      hello: JSON.parse(hello),
      events,
      send,
      all,
      prompt: (text = "Hello") => send({ type: "prompt", turnId: "turn", text, mode: "agent" }),
      first: <T extends WorkerEvent["type"]>(type: T) => until(() => all(type)[0], `a ${type} event`),
      closed: () => until(() => socket.destroyed, "the connection to close"),
    };
  }

  return {
    puppet,
    child,
    folder: home.root,
    connect,
    async [Symbol.asyncDispose]() {
      endProcessTree(tree);
      await puppet.close();
      for (const folder of [home.sockets, home.root]) rmSync(folder, { recursive: true, force: true });
    },
  };
}
