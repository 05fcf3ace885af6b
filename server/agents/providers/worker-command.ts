import { join } from "node:path";
import type { Home } from "../../platform/config/home.ts";
import { PACKAGE_ROOT } from "../../platform/config/version.ts";
import { bunCommand } from "./bun-command.ts";

/** A worker mostly waits, so it does without the JIT compiler, which would add half again to its memory. */
export async function workerCommand(_home: Home): Promise<string[]> {
  const program = join(PACKAGE_ROOT, "server", "agents", "worker", "main.ts");
  return ["/usr/bin/env", "BUN_JSC_useJIT=0", ...bunCommand("--smol", program)];
}
