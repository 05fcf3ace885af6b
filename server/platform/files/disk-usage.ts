import { findProgram } from "../processes/programs.ts";

/** The bytes that these absolute paths take on disk together. One that is missing takes none. */
export async function diskUsage(paths: string[], signal: AbortSignal): Promise<number> {
  if (paths.length === 0 || signal.aborted) return 0;
  const command = [findProgram("du") ?? "du", "-sk", ...paths];
  // It complains of what is missing or vanishes meanwhile, and still adds up the rest.
  const printed = await Bun.spawn(command, { cwd: "/", env: {}, stderr: "ignore", signal }).stdout.text();
  return [...printed.matchAll(/^(\d+)\t/gm)].reduce((sum, [, size]) => sum + Number(size) * 1024, 0);
}
