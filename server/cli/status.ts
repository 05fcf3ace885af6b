import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import type { HostingStatus } from "../../shared/features/hosting.ts";
import { openHome } from "../platform/config/home.ts";
import { relayStatus } from "./control.ts";
import { plain } from "./print.ts";
import { serviceOf } from "./service.ts";

/** The exit code that `systemctl status` uses for a stopped service. */
const EXIT_NOT_RUNNING = 3;

export async function run(args: string[]): Promise<void> {
  const { json } = parseArgs({ args, options: { json: { type: "boolean" } } }).values;
  const home = openHome();
  const status = await relayStatus(home);
  const manager = serviceOf(home);
  let service = "not installed";
  if (existsSync(manager.file)) service = (await manager.isRunning()) ? "running" : "stopped";
  if (!status) process.exitCode = EXIT_NOT_RUNNING;

  if (json)
    return console.log(JSON.stringify({ running: Boolean(status), home: home.root, service, ...status }));
  if (!status) {
    const remedy = service === "not installed" ? "`beckon start`" : "`beckon service restart`";
    return console.log(
      `No relay is running on ${home.root}. ${remedy} starts it; \`beckon logs\` shows how it ended.`,
    );
  }
  console.log(`Beckon ${status.version} has been running since ${status.startedAt} (pid ${status.pid})`);
  const rows = [["Home", home.root], ["Service", service], ...describe(status)];
  for (const [label = "", text] of rows) console.log(`  ${label.padEnd(11)}${text}`);
}

function describe(status: HostingStatus): string[][] {
  const { address, publicUrl, tunnel, tunnels, lane, awake, working, openCards, devices } = status;
  const through = tunnel ? ` (${tunnel.kind})` : "";
  return [
    ["Listening", address],
    ["Address", publicUrl ? publicUrl + through : "this machine only; `beckon setup` reaches a phone"],
    ...tunnels.map(({ carries, state, problem }) => ["Tunnel", problem ?? `${state}, for the ${carries}`]),
    ["Previews", lane.running ? lane.origins.join(", ") : "off"],
    ["Sleep", awake.problem ?? (awake.held ? "held off" : "allowed")],
    ["Devices", String(devices)],
    ["Open cards", String(openCards)],
    ...working.map(({ title, state }) => [state === "waiting" ? "Waiting" : "Working", plain(title)]),
  ];
}
