import { inspect } from "node:util";

/** Writes a line for the person who runs the relay. Never pass it a secret. */
export function log(message: string, cause?: unknown): void {
  const detail = cause === undefined ? "" : `: ${cause instanceof Error ? cause.stack : inspect(cause)}`;
  process.stderr.write(`${new Date().toISOString()} ${message}${detail}\n`);
}

/** Wraps a callback of a timer or socket, where a thrown error would end the process. */
export function logged<Args extends unknown[]>(
  doing: string,
  work: (...args: Args) => void,
): (...args: Args) => void {
  return (...args) => {
    try {
      work(...args);
    } catch (error) {
      log(`Failed while ${doing}`, error);
    }
  };
}
