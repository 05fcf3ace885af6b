// Whether the agent is at work. With no prompt running, that work is a turn of its own.

/** An agent that does not report its activity is taken to rest after this long with nothing under way. */
const QUIET_MS = 5000;

export interface Activity {
  begin(): void;
  end(error?: string): void;
  /** Stands in for both, for an agent that reports neither. */
  noteOutput(): void;
  /** The work was told to stop, so what is left of it begins no turn. */
  disown(): void;
  /** The work under way. It resolves with its error, if it fails. */
  current(): Promise<string | undefined> | undefined;
}

/** `isOccupied` says whether a tool call or a request is open. */
export function createActivity(isOccupied: () => boolean): Activity {
  let work: PromiseWithResolvers<string | undefined> | undefined;
  let isDisowned = false;
  let quiet: Timer | undefined;

  function begin(): void {
    work ??= Promise.withResolvers();
    isDisowned = false;
  }

  function end(error?: string): void {
    clearTimeout(quiet);
    work?.resolve(error);
    work = undefined;
  }

  function awaitQuiet(): void {
    clearTimeout(quiet);
    quiet = setTimeout(() => (isOccupied() ? awaitQuiet() : end()), QUIET_MS);
  }

  return {
    begin,
    end,
    noteOutput() {
      begin();
      awaitQuiet();
    },
    disown() {
      isDisowned = true;
    },
    current: () => (isDisowned ? undefined : work?.promise),
  };
}
