import { inspect } from "node:util";

const TIMEOUT_MS = 30_000;

/** Waits until `check` gives something truthy, and returns it. For states that no event announces. */
export async function until<T>(
  check: () => T | Promise<T>,
  what: unknown = check.toString(),
): Promise<NonNullable<Exclude<T, false>>> {
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await Bun.sleep(15)) {
    const found = await check();
    if (found) return found as NonNullable<Exclude<T, false>>;
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : inspect(what)}`);
}
