// Finds a Chromium for the browser tests, or installs one.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { PACKAGE_ROOT } from "../../server/platform/config/version.ts";
import { installSystemPackage, onPath, runInstaller } from "./system-packages.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const HEADLESS_SHELL = "chromium-headless-shell";

/** `BECKON_TEST_CHROMIUM`, else one on PATH, else Playwright's own. */
export function findChromium(): string | undefined {
  const chosen = process.env.BECKON_TEST_CHROMIUM;
  if (chosen && !existsSync(chosen))
    throw new Error(`BECKON_TEST_CHROMIUM names ${chosen}, which does not exist.`);
  if (chosen) return chosen;
  return [...NAMES.flatMap(onPath), chromium.executablePath()].find(runs);
}

/** Chromium without its windows, which takes half the processor time. It shows no notifications. */
export function findHeadlessShell(): string | undefined {
  return process.env.BECKON_TEST_CHROMIUM ? undefined : onPath(HEADLESS_SHELL)[0];
}

export async function ensureChromium(): Promise<string> {
  const found = findChromium() ?? downloadChromium() ?? installChromiumPackage();
  if (found) return found;
  throw new Error(
    "Chromium could not be installed. Install it and put it on PATH, or set BECKON_TEST_CHROMIUM.",
  );
}

function downloadChromium(): string | undefined {
  const playwright = join(PACKAGE_ROOT, "node_modules", "@playwright", "test", "cli.js");
  runInstaller([process.execPath, playwright, "install", "--no-shell", "chromium"]);
  return findChromium();
}

function installChromiumPackage(): string | undefined {
  installSystemPackage("chromium");
  installSystemPackage(HEADLESS_SHELL);
  return findChromium();
}

/** A download may lack its libraries, and Ubuntu's package may be only a pointer to a snap. */
function runs(path: string): boolean {
  return existsSync(path) && spawnSync(path, ["--version"], { env: { PATH: process.env.PATH } }).status === 0;
}

/** They keep the browser on loopback. */
export const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
  // For a service worker behind the tests' own nginx.
  "--ignore-certificate-errors",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
];
