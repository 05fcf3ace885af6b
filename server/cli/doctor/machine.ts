// The checks that need no network.
import { existsSync, statfsSync } from "node:fs";
import manifest from "../../../package.json" with { type: "json" };
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { HostingStatus } from "../../../shared/features/hosting.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { createProviders } from "../../agents/providers/providers.ts";
import { probeSandbox } from "../../features/guarded/sandbox-status.ts";
import { sleepProgram } from "../../features/hosting/awake.ts";
import { findProgram } from "../../features/hosting/tether.ts";
import { presentBuild } from "../../platform/build/builds.ts";
import type { ConfigFile } from "../../platform/config/config-file.ts";
import type { Home } from "../../platform/config/home.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { findGit } from "../../platform/git/git.ts";
import { openToRead } from "../../platform/store/database.ts";
import { migrations } from "../../platform/store/migrations.ts";
import { callRelay } from "../control.ts";
import { serviceOf } from "../service.ts";
import { type Finding, fault, type Level, off, ok, warning } from "./finding.ts";

const LITTLE_ROOM_BYTES = 200 * 1024 * 1024;

export function checkBun(): Finding {
  const wanted = manifest.engines.bun;
  if (Bun.semver.satisfies(Bun.version, wanted)) return ok(Bun.version);
  return fault(`Beckon needs Bun ${wanted}, and this is ${Bun.version}. Run \`bun upgrade\`.`);
}

export function checkConfig(home: Home, config: ConfigFile): Finding {
  const unknown = config.unknownKeys().map((key) => `"${key}"`);
  if (unknown.length === 0) return ok(home.config);
  return warning(
    `${home.config} has keys that nothing reads: ${unknown.join(", ")}. See docs/configuration.md.`,
  );
}

export function checkDatabase(home: Home): Finding {
  if (!existsSync(home.database)) return off("There is none yet. `beckon start` makes it.");
  const restore = `Stop the relay, and restore a copy from ${home.backups} with \`beckon restore FILE\`.`;
  try {
    using db = openToRead(home.database);
    const format = db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
    if (format > migrations.length) return fault("A newer version of Beckon wrote it. Upgrade Beckon.");
    const verdict = db.query<{ quick_check: string }, []>("PRAGMA quick_check(1)").get()?.quick_check;
    if (verdict !== "ok") return fault(`${home.database} is damaged (${verdict}). ${restore}`);
  } catch (error) {
    return fault(
      `${home.database} cannot be read (${messageOf(error)}). ${explainStorageFault(error) ?? restore}`,
    );
  }
  const { bavail, bsize } = statfsSync(home.root);
  if (bavail * bsize < LITTLE_ROOM_BYTES) return warning("Its disk is nearly full. Free some space.");
  return ok(home.database);
}

export function checkRelay(relay: HostingStatus | undefined): Finding {
  if (!relay) return fault("It is not running. Run `beckon start` or `beckon service install`.");
  if (relay.build === presentBuild()) return ok(`Listening on ${relay.address}`);
  return warning("Beckon has been upgraded since it started. Restart the relay.");
}

export async function checkService(home: Home): Promise<Finding> {
  const service = serviceOf(home);
  if (!existsSync(service.file)) return off("`beckon service install` keeps the relay running.");
  if (!(await service.isRunning())) {
    return fault(
      "It is installed but not running. `beckon logs` may say why; `beckon service install` renews it.",
    );
  }
  const problem = await service.logoutProblem();
  return problem ? warning(problem) : ok(service.file);
}

const LEVELS: Record<ProviderStatus["state"], Level> = {
  ready: "ok",
  installing: "off",
  not_installed: "off",
  signed_out: "warning",
  broken: "fault",
};

/** A running relay is asked, since a service may not find what this terminal does. */
export async function checkProviders(home: Home, config: ConfigFile, isRunning: boolean): Promise<Finding[]> {
  const statuses = isRunning
    ? (await callRelay(home, "GET /api/providers")).providers
    : await createProviders({ home, config, onChange: () => undefined }).statuses();
  return statuses.map(({ id, state, remedy, label }) => {
    const isMissing = state === "not_installed" && config.current().providers[id]?.command !== undefined;
    return { subject: `Provider ${id}`, level: isMissing ? "fault" : LEVELS[state], text: remedy ?? label };
  });
}

export function checkGit(): Finding {
  try {
    return ok(findGit());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return warning(`Changes, folder previews and guarded conversations use git. ${error.message}`);
  }
}

export async function checkSandbox(wanted: boolean): Promise<Finding> {
  const status = await probeSandbox(wanted);
  if (status.works) return ok(status.program);
  const text = `${status.reason} Without it, guarded conversations ask before they run project code.`;
  return wanted && process.platform === "linux" ? warning(text) : off(text);
}

export function checkSleep(wanted: boolean, relay: HostingStatus | undefined): Finding {
  if (!wanted) return off("The host may sleep while an agent works. Settings → General changes that.");
  if (relay?.awake.problem) return warning(relay.awake.problem);
  if (findProgram(sleepProgram)) return ok("The host is kept awake while an agent works or waits");
  return warning(`${sleepProgram} is not installed. Turn off sleep in the system's power settings.`);
}
