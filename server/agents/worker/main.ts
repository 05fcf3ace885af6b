// A worker: the process that holds one agent, and outlives the relay that started it.
import type { WorkerSpec } from "../../../shared/agents/worker.ts";
import { endProcessTree } from "../../platform/processes/process-tree.ts";
import { serveBridgeOverHttp, stdioBridge } from "../mcp/bridge.ts";
import type { RelayTools } from "../providers/driver.ts";
import { batched, openLink } from "./link.ts";
import { createMask } from "./secrets.ts";
import { createWorker } from "./worker.ts";

const ABANDONED_AFTER_MS = 24 * 3600_000;

// A bundle of bytecode allows no `await` outside a function.
void Bun.stdin.json().then(run);

async function run(spec: WorkerSpec): Promise<void> {
  let abandonment: Timer | undefined;

  const link = openLink({
    socketPath: spec.socketPath,
    version: spec.version,
    onCommand: (command) => worker.handleCommand(command),
    onConnectionChange: watchForAbandonment,
  });
  const mask = createMask(spec.launch.secrets ?? []);
  const send = batched((event) => link.send(mask(event)));
  const tools = spec.tools && relayTools(spec.tools, (callId) => send({ type: "call_delivered", callId }));
  const worker = createWorker({
    spec,
    tools,
    send,
    roomForOutput: link.roomForOutput,
  });

  process.once("SIGTERM", terminate);
  watchForAbandonment(false);
  await Bun.write(Bun.stdout, "listening\n");

  function watchForAbandonment(connected: boolean): void {
    clearTimeout(abandonment);
    if (!connected) abandonment = setTimeout(endEverything, ABANDONED_AFTER_MS);
  }

  /** Goes quiet first, so that the relay takes the agent's exit neither for a failed turn nor for a withdrawn question. */
  async function terminate(): Promise<void> {
    link.close();
    tools?.stop();
    await worker.end();
    process.exit(0);
  }

  /** With no relay to reap what the agent started, the worker does it. */
  function endEverything(): void {
    link.close();
    endProcessTree();
    process.exit(0);
  }
}

function relayTools(
  address: NonNullable<WorkerSpec["tools"]>,
  onDelivered: (callId: string) => void,
): RelayTools & { stop(): void } {
  let served: ReturnType<typeof serveBridgeOverHttp> | undefined;
  return {
    http() {
      served ??= serveBridgeOverHttp(address, onDelivered);
      return { url: served.url, headers: served.headers };
    },
    stdio: () => stdioBridge(address),
    stop: () => served?.stop(),
  };
}
