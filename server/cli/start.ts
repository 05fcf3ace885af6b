import { join } from "node:path";
import { Refusal } from "../../shared/http/errors.ts";
import { ensureBuild } from "../platform/build/builds.ts";
import { RELAY } from "../platform/build/format.ts";
import { type Home, openHome } from "../platform/config/home.ts";

/** Delays JIT compilation during startup, because that code runs only once. */
const JIT_THRESHOLD_FACTOR = 1000;
const START_MS = 1000;

export async function run(args: string[]): Promise<void> {
  // `parseArgs` would keep node:util, over half a megabyte, in the relay's memory for one flag.
  const unknown = args.find((arg) => arg !== "--quiet");
  if (unknown)
    throw new Refusal("invalid_input", `Unknown option '${unknown}'. See \`beckon start --help\`.`);
  const quiet = args.includes("--quiet");
  const printWelcome = await startHere(openHome(), quiet);
  // The system logs a service's output, so --quiet prints no sign-in link.
  if (!quiet) await printWelcome();
}

/** Runs the relay in this process, from its bundle. Gives the function that prints its address and first link. */
export async function startHere(home: Home, quiet: boolean): Promise<() => Promise<void>> {
  Bun.unsafe.setJITPolicy(JIT_THRESHOLD_FACTOR);
  const build = await ensureBuild(home.cache);
  const { serve, printWelcome }: typeof import("./serve.ts") = await import(join(build, RELAY));
  // Lasting objects that are made among the garbage of loading would keep a megabyte of it resident.
  Bun.gc(false);
  const relay = await serve(home, build, quiet);
  setTimeout(() => Bun.unsafe.setJITPolicy(1), START_MS);
  return () => printWelcome(home, relay);
}
