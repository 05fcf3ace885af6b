// What a stand-in remembers between runs, in the scratch HOME, where tests read and set it.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export function stateIn(userHome = process.env.HOME ?? "") {
  const folder = join(userHome, "stand-ins");
  mkdirSync(folder, { recursive: true });
  const text = (name: string) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";
  return {
    read: <T>(name: string, otherwise: T): T => (text(name) ? JSON.parse(text(name)) : otherwise),
    write(name: string, value: unknown): void {
      writeFileSync(join(folder, `${name}.${process.pid}`), JSON.stringify(value));
      renameSync(join(folder, `${name}.${process.pid}`), join(folder, name));
    },
    noteCall: (words: string[]) => appendFileSync(join(folder, "calls"), `${words.join(" ")}\n`),
    calls: () => text("calls").split("\n").slice(0, -1),
  };
}

export function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** A zombie has ended, though it still takes signals. */
export function isAlive(pid: number): boolean {
  const stat = `/proc/${pid}/stat`;
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(stat, "utf8"));
  } catch {
    return false;
  }
}
