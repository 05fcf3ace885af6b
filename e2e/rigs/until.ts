import { inspect } from "node:util";

const PATIENCE_MS = 30_000;

/** Waits until `look` gives something truthy, and returns it. For states that no event announces. */
export async function until<T>(
  look: () => T | Promise<T>,
  what: unknown = look.toString(),
): Promise<NonNullable<Exclude<T, false>>> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await Bun.sleep(15)) {
    const found = await look();
    if (found) return found as NonNullable<Exclude<T, false>>;
  }
  throw new Error(`Gave up waiting for ${typeof what === "string" ? what : inspect(what)}`);
}
