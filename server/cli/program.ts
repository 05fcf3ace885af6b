// Runs the system's own programs for setup, the service and the doctor.

import { Refusal } from "../../shared/http/errors.ts";
import { endOf, startOf } from "../../shared/text/clip.ts";
import { plain } from "./print.ts";

const PATIENCE_MS = 60_000;

export interface Outcome {
  ok: boolean;
  stdout: string;
  /** What it said, on one line. */
  complaint: string;
}

export async function tryProgram(command: string[]): Promise<Outcome> {
  const child = Bun.spawn(command, { cwd: "/", stdio: ["ignore", "pipe", "pipe"], timeout: PATIENCE_MS });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  const complaint = endOf(plain(stderr.trim() || stdout.trim()), 500) || `exit code ${code}`;
  return { ok: code === 0, stdout, complaint };
}

/** Gives its output, or refuses with its complaint and `remedy`. */
export async function runProgram(command: string[], remedy: string): Promise<string> {
  const { ok, stdout, complaint } = await tryProgram(command);
  if (ok) return stdout;
  throw new Refusal("conflict", `\`${command.join(" ")}\` failed: ${complaint}\n${remedy}`);
}

/** For a program that may send the person to a browser, and wait for them. */
export async function runInTerminal(command: string[], remedy: string): Promise<void> {
  const code = await Bun.spawn(command, { cwd: "/", stdio: ["inherit", "inherit", "inherit"] }).exited;
  if (code !== 0) throw new Refusal("conflict", `\`${command.join(" ")}\` failed. ${remedy}`);
}

/** Reads what a program printed as JSON. */
export function readOutput<T>(program: string, output: string, schema: { parse(json: unknown): T }): T {
  try {
    return schema.parse(JSON.parse(output));
  } catch {
    const start = startOf(plain(output), 120);
    throw new Refusal("conflict", `${program} printed something unexpected ("${start}"). Upgrade it.`);
  }
}
