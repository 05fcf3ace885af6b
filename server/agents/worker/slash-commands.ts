/** An agent lists its commands a moment after its session opens, or never. */
const LISTING_WAIT_MS = 5000;

/** The agent's slash commands. `has` waits briefly for the agent to list them. */
export function createSlashCommandList() {
  const listed = Promise.withResolvers<void>();
  let known: string[] = [];
  return {
    replace(names: string[]): void {
      known = names;
      listed.resolve();
    },
    async has(name: string): Promise<boolean> {
      setTimeout(listed.resolve, LISTING_WAIT_MS).unref();
      await listed.promise;
      return known.includes(name);
    },
  };
}
