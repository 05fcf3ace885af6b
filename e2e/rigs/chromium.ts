// Finds a Chromium for the browser tests, or installs one.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "@playwright/test";
import { PACKAGE_ROOT } from "../../server/config/version.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** What each package manager runs to install it. */
const SYSTEM_INSTALLS: Record<string, string[][]> = {
  "apt-get": [["update"], ["install", "--yes", "--no-install-recommends", "chromium"]],
  dnf: [["install", "--assumeyes", "chromium"]],
  apk: [["add", "chromium"]],
  pacman: [["--sync", "--noconfirm", "chromium"]],
};

/** `BECKON_TEST_CHROMIUM`, else one on PATH, else Playwright's own. */
export function findChromium(): string | undefined {
  const chosen = process.env.BECKON_TEST_CHROMIUM;
  if (chosen && !existsSync(chosen))
    throw new Error(`BECKON_TEST_CHROMIUM names ${chosen}, which does not exist.`);
  if (chosen) return chosen;
  return [...NAMES.flatMap(onPath), chromium.executablePath()].find(runs);
}

export async function ensureChromium(): Promise<string> {
  const found = findChromium() ?? downloadChromium() ?? installSystemPackage();
  if (found) return found;
  throw new Error(
    "Chromium could not be installed. Install it and put it on PATH, or set BECKON_TEST_CHROMIUM.",
  );
}

function downloadChromium(): string | undefined {
  const playwright = join(PACKAGE_ROOT, "node_modules", "@playwright", "test", "cli.js");
  run([process.execPath, playwright, "install", "--no-shell", "chromium"]);
  return findChromium();
}

function installSystemPackage(): string | undefined {
  const asRoot = process.getuid?.() === 0 ? [] : ["sudo"];
  const [manager = "", steps = []] =
    Object.entries(SYSTEM_INSTALLS).find(([name]) => onPath(name).length > 0) ?? [];
  for (const step of steps) run([...asRoot, manager, ...step]);
  return findChromium();
}

function onPath(name: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).filter((path) => existsSync(path));
}

/** A download may lack its libraries, and Ubuntu's package may be only a pointer to a snap. */
function runs(path: string): boolean {
  return existsSync(path) && spawnSync(path, ["--version"], { env: { PATH: process.env.PATH } }).status === 0;
}

/** A failure shows in the output, and the caller finds out by looking for the browser again. */
function run([program = "", ...args]: string[]): void {
  console.log(`Installing Chromium: ${program} ${args.join(" ")}`);
  spawnSync(program, args, { stdio: "inherit" });
}
