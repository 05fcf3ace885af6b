import { existsSync, mkdirSync, watch } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { Refusal } from "../../shared/http/errors.ts";
import { workerLogPath } from "../agents/supervisor/spawn.ts";
import { openHome } from "../platform/config/home.ts";
import { readLog, relayLogPath } from "../platform/config/log-files.ts";
import { plain } from "./print.ts";

export async function run(args: string[]): Promise<void> {
  const { lines, follow, conversation } = parseArgs({
    args,
    options: {
      lines: { type: "string", short: "n", default: "100" },
      follow: { type: "boolean", short: "f" },
      conversation: { type: "string" },
    },
  }).values;
  if (!/^[1-9]\d*$/.test(lines)) throw new Refusal("invalid_input", "Give --lines a number, such as 100.");
  const home = openHome();
  const path = conversation === undefined ? relayLogPath(home) : workerLogPath(home, basename(conversation));
  if (conversation !== undefined && !existsSync(path)) {
    const remedy = "Give the id from its address in the app, after /c/. Its agent must have run lately.";
    throw new Refusal("not_found", `That conversation has no log. ${remedy}`);
  }

  let shown: string[] = [];
  function printNew(most: number): void {
    const all = readLog(path);
    for (const line of all.slice(overlap(shown, all)).slice(-most)) console.log(plain(line));
    shown = all;
  }

  if (follow) {
    mkdirSync(home.logs, { recursive: true, mode: 0o700 });
    // Watch the folder and not the file, because rotation replaces the file.
    watch(home.logs, (_, name) => name === basename(path) && printNew(Infinity));
  }
  printNew(Number(lines));
  if (shown.length === 0 && !follow) console.log(`${path} is empty so far.`);
}

/** How many lines at the start of `now` were at the end of `before`. Rotating drops the oldest. */
function overlap(before: string[], now: string[]): number {
  const dropped = before.indexOf(now[0] ?? "");
  return dropped < 0 ? 0 : before.length - dropped;
}
