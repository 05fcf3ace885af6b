import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import type { HostingStatus } from "../../shared/features/hosting.ts";
import { Refusal } from "../../shared/http/errors.ts";
import { openConfig } from "../platform/config/config-file.ts";
import { type Home, openHome } from "../platform/config/home.ts";
import { startFailureSince } from "../platform/config/log-files.ts";
import { PACKAGE_ROOT } from "../platform/config/version.ts";
import { callRelay, relayStatus, untilStatus, untilStopped } from "./control.ts";
import { launchd } from "./service/launchd.ts";
import { type ServiceManager, serviceName, serviceSpec } from "./service/manager.ts";
import { systemd } from "./service/systemd.ts";

export async function run(args: string[]): Promise<void> {
  const options = { desktop: { type: "boolean", default: false } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const action = positionals.join(" ");
  const home = openHome();
  if (action === "install") {
    await installService(home, values.desktop);
    return console.log("`beckon link` signs in a device, and `beckon status` says how it is doing.");
  }
  if (action === "uninstall") return uninstall(home);
  if (action === "restart") return restart(home);
  throw new Refusal("invalid_input", "Say `beckon service install`, `restart` or `uninstall`.");
}

export function serviceOf(home: Home): ServiceManager {
  return (process.platform === "darwin" ? launchd : systemd)(serviceName(home));
}

export async function installService(home: Home, desktop: boolean): Promise<HostingStatus> {
  if (PACKAGE_ROOT.includes("/bunx-")) {
    const remedy = "Install Beckon with `bun add --global`, and run this again.";
    throw new Refusal("conflict", `bunx keeps this copy in a temporary folder. ${remedy}`);
  }
  const service = serviceOf(home);
  await service.checkAvailable();
  const status = await replaceRelay(home, () => service.install(serviceSpec(home, desktop)));
  console.log(`Beckon runs as a service (${service.file}), listening on ${status.address}`);
  const problem = await service.logoutProblem();
  if (problem) console.log(problem);
  if (process.platform === "darwin" && !desktop) {
    console.log(
      "If an agent cannot reach its login in the keychain, run `beckon service install --desktop`.",
    );
  }
  return status;
}

async function restart(home: Home): Promise<void> {
  const service = serviceOf(home);
  if (!existsSync(service.file)) {
    throw new Refusal("not_found", "No service is installed. `beckon service install` installs it.");
  }
  const { version } = await replaceRelay(home, service.restart);
  console.log(`Beckon ${version} has restarted. Agents went on working.`);
}

async function uninstall(home: Home): Promise<void> {
  const service = serviceOf(home);
  if (!existsSync(service.file)) return console.log("No service is installed.");
  await service.uninstall();
  console.log(`The service is removed. Your conversations stay in ${home.root}`);
  console.log("`beckon stop --all` ends any agents that are still working.");
}

/** Stops the relay that runs now, in a terminal too, and waits for the one that `begin` starts. */
async function replaceRelay(home: Home, begin: () => Promise<void>): Promise<HostingStatus> {
  // Throws if config.json is invalid, before the working relay is stopped.
  openConfig(home.config);
  if (await relayStatus(home)) {
    const { pid } = await callRelay(home, "POST /api/shutdown", { body: { all: false } });
    await untilStopped(home, pid);
  }
  const began = Date.now();
  await begin();
  const status = await untilStatus(home, (found) => Boolean(found ?? startFailureSince(home, began)));
  if (status) return status;
  const cause = startFailureSince(home, began) ?? "`beckon logs` may say why.";
  throw new Refusal("conflict", `The service is installed, but the relay did not start. ${cause}`);
}
