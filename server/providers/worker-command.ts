import { join } from "node:path";
import type { Home } from "../config/home.ts";
import { PACKAGE_ROOT } from "../config/version.ts";
import { bunCommand } from "./bun-command.ts";

export async function workerCommand(_home: Home): Promise<string[]> {
  return bunCommand("--smol", join(PACKAGE_ROOT, "server", "worker", "main.ts"));
}
