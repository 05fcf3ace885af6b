import { parseArgs } from "node:util";
import { messageOf } from "../../shared/http/errors.ts";
import { type ConfigFile, openConfig } from "../platform/config/config-file.ts";
import { openHome } from "../platform/config/home.ts";
import { type Finding, fault } from "./doctor/finding.ts";
import {
  checkBun,
  checkConfig,
  checkDatabase,
  checkGit,
  checkProviders,
  checkRelay,
  checkSandbox,
  checkService,
  checkSleep,
} from "./doctor/machine.ts";
import { checkHttps, checkLane, checkPush } from "./doctor/reach.ts";
import { plain } from "./print.ts";
import { relayStatus } from "./running-relay.ts";

type Check = () => Finding | Finding[] | Promise<Finding | Finding[]>;

export async function run(args: string[]): Promise<void> {
  const { json } = parseArgs({ args, options: { json: { type: "boolean" } } }).values;
  const home = openHome();
  const status = relayStatus(home);
  // If it fails, the check of the relay says why.
  const relay = await status.catch(() => undefined);
  const config = (): ConfigFile => openConfig(home.config);

  const first = await perform({
    Bun: checkBun,
    Git: checkGit,
    Config: () => checkConfig(home, config()),
    Database: () => checkDatabase(home),
    Relay: async () => checkRelay(await status),
    Service: () => checkService(home),
    HTTPS: () => checkHttps(relay),
  });
  const isBroken = (name: string): boolean =>
    first.some(({ subject, level }) => subject === name && level === "fault");
  const needingConfig: Record<string, Check> = {
    Push: () => (isBroken("Database") ? [] : checkPush(home, config().current())),
    Previews: () => checkLane(config().current(), relay),
    Sandbox: () => checkSandbox(config().current().sandbox),
    Sleep: () => checkSleep(config().current().keepAwake, relay),
    Providers: () => checkProviders(home, config(), relay !== undefined),
  };
  const findings = [...first, ...(await perform(isBroken("Config") ? {} : needingConfig))];

  const faults = findings.filter(({ level }) => level === "fault").length;
  if (faults > 0) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ findings }));
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  for (const { level, subject, text } of findings) {
    console.log(`${level.padEnd(7)}  ${subject.padEnd(width)}  ${plain(text)}`);
  }
  console.log(`\nFaults: ${faults || "none"}.`);
}

/** A check that throws has found a fault, and does not hold up the others. */
async function perform(checks: Record<string, Check>): Promise<Required<Finding>[]> {
  const results = Object.entries(checks).map(async ([subject, check]) => {
    const found = await Promise.try(check).catch((error: unknown) => fault(messageOf(error)));
    return [found].flat().map((finding) => ({ subject, ...finding }));
  });
  return (await Promise.all(results)).flat();
}
