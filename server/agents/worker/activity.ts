// Tracks whether the agent is working. Work that it begins without a prompt becomes a turn of its own.

/**
 * An agent that does not report its activity counts as idle after this long with no output, tool call or
 * request.
 */
const QUIET_MS = 5000;

/** `hasOpenWork` says whether a tool call or a request is open. */
export function createActivity(hasOpenWork: () => boolean) {
  let work: PromiseWithResolvers<string | undefined> | undefined;
  let isIgnored = false;
  let quiet: Timer | undefined;

  function begin(): void {
    work ??= Promise.withResolvers();
    isIgnored = false;
  }

  function end(error?: string): void {
    clearTimeout(quiet);
    work?.resolve(error);
    work = undefined;
  }

  function awaitQuiet(): void {
    clearTimeout(quiet);
    quiet = setTimeout(() => (hasOpenWork() ? awaitQuiet() : end()), QUIET_MS);
  }

  return {
    begin,
    end,
    /** Infers `begin` and `end` from output, for an agent that reports neither. */
    noteOutput(): void {
      begin();
      awaitQuiet();
    },
    /**
     * Hides the current work from `current`. Call it after a stop, so that trailing output does not start a new
     * turn.
     */
    ignoreCurrent(): void {
      isIgnored = true;
    },
    /** The work under way. It resolves with its error, if it fails. */
    current: (): Promise<string | undefined> | undefined => (isIgnored ? undefined : work?.promise),
  };
}
