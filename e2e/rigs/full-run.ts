/** Set by `bun run test:full`, which adds the repeats: every provider's scenarios, planted faults, a second tour, toolchains. */
export const FULL_RUN = Boolean(process.env.BECKON_TEST_FULL);
