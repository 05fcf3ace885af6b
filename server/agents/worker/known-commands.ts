/** An agent lists its commands a moment after its session opens, or never. */
const LISTING_WAIT_MS = 5000;

export interface KnownCommands {
  replace(names: string[]): void;
  has(name: string): Promise<boolean>;
}

export function createKnownCommands(): KnownCommands {
  const listed = Promise.withResolvers<void>();
  let known: string[] = [];
  return {
    replace(names) {
      known = names;
      listed.resolve();
    },
    async has(name) {
      setTimeout(listed.resolve, LISTING_WAIT_MS).unref();
      await listed.promise;
      return known.includes(name);
    },
  };
}
