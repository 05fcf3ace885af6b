// One real relay of the soak, with the ledger that its agents, jobs and owner write to.
import { appendFileSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BECKON, startRelay } from "../rigs/relay.ts";
import { insist, type Line } from "./device.ts";
import type { Entry } from "./ledger.ts";

/** What the agents ask to run, and the owner makes rules about. */
export const PROGRAMS = ["build", "deploy", "publish"];

export type Machine = Awaited<ReturnType<typeof startMachine>>;

export async function startMachine(name: string, config: object, signal: AbortSignal) {
  await using stack = new AsyncDisposableStack();
  const folder = mkdtempSync(join(tmpdir(), "beckon-soak-"));
  stack.defer(() => rmSync(folder, { recursive: true }));
  const [ledgerPath, clock] = [join(folder, "ledger"), join(folder, "clock")];
  let offset = 0;

  function moveClock(by: number): void {
    offset += by;
    writeFileSync(`${clock}.new`, String(offset));
    renameSync(`${clock}.new`, clock);
  }

  moveClock(0);
  writeFileSync(ledgerPath, "");
  const agent = [process.execPath, "--smol", join(import.meta.dirname, "agent.ts"), ledgerPath, ...PROGRAMS];
  const relay = stack.use(
    await startRelay({
      command: BECKON.toSpliced(-1, 0, "--preload", join(import.meta.dirname, "jumping-clock.ts")),
      env: { SOAK_CLOCK: clock },
      config: { name, providers: { soak: { command: agent } }, ...config },
    }),
  );
  /** How the owner's devices reach it. The soak leads this through its bad network. */
  const line: Line = { url: relay.url, token: relay.token, signal };

  /** Sends one of the owner's commands until it is answered. A refusal that is not `expected` ends the soak. */
  async function command(method: string, path: string, body?: object, expected?: number) {
    const answer = await insist(line, method, path, body);
    if (answer.status !== 200 && answer.status !== expected)
      throw new Error(`${name}: ${method} ${path}: ${answer.status} ${JSON.stringify(answer.body)}`);
    return answer;
  }

  const owned = stack.move();
  return {
    name,
    relay,
    line,
    command,
    moveClock,
    ledgerPath,
    note: (entry: Entry): void => appendFileSync(ledgerPath, `${JSON.stringify(entry)}\n`),
    readLedger: () => Bun.JSONL.parse(readFileSync(ledgerPath, "utf8")) as Entry[],
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
