import { maskSecrets } from "./mask-secrets.ts";
import { explainStorageFault } from "./storage-faults.ts";

type Sink = (line: string) => void;

let sink: Sink = toStandardError;

export function toStandardError(line: string): void {
  process.stderr.write(line);
}

export function sendLogTo(chosen: Sink): void {
  sink = chosen;
}

/** Writes a line for the person who runs the relay. Never pass it a secret: masking catches only known shapes. */
export function log(message: string, cause?: unknown): void {
  sink(logLine(message, cause));
}

export function logLine(message: string, cause?: unknown): string {
  const detail = cause === undefined ? "" : `: ${describe(cause)}`;
  return `${new Date().toISOString()} ${maskSecrets(message + detail)}\n`;
}

function describe(cause: unknown): string | undefined {
  if (!(cause instanceof Error)) return Bun.inspect(cause);
  const explanation = explainStorageFault(cause);
  return explanation ? `${cause.message}. ${explanation}` : cause.stack;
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
