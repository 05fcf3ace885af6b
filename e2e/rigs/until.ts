import { inspect } from "node:util";

const TIMEOUT_MS = 30_000;

/** Waits until `check` gives something truthy, and returns it. For states that no event announces. */
export async function until<T>(
  check: () => T | Promise<T>,
  what: unknown = check.toString(),
): Promise<NonNullable<Exclude<T, false>>> {
  const start = Date.now();
  for (let waited = 0; waited < TIMEOUT_MS; waited = Date.now() - start) {
    const found = await check();
    if (found) return found as NonNullable<Exclude<T, false>>;
    // Most checks are requests. Fewer of them in a long wait leave the processor to what is being waited for.
    await Bun.sleep(Math.min(15 + waited / 10, 100));
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : inspect(what)}`);
}
