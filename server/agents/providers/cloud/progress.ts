// Whether a session is at work, and how its last turn ended.
import type { EventOf, StreamedEvent } from "./api.ts";

export interface Ending {
  /** The cause and the remedy, if the turn failed. */
  failure?: string;
}

const REPOSITORY_REMEDY = "Check the repository, the branch and the GitHub token in Settings.";

export function createProgress() {
  let isBusy = false;
  let error: string | undefined;
  let waiting: ((ending: Ending) => void)[] = [];

  function failureOf({ stop_reason, stop_details }: EventOf<"session.status_idle">): string | undefined {
    if (stop_reason.type === "budget_reached")
      return "The session has reached its budget. Raise that, or start another.";
    if (stop_reason.type === "refusal")
      return stop_details?.explanation ?? "The model declined. Try putting it another way.";
    if (stop_reason.type === "retries_exhausted")
      return error ?? "It failed repeatedly. Send your message again.";
    return error;
  }

  function end(failure: string | undefined): void {
    for (const resolve of waiting) resolve({ failure });
    waiting = [];
    isBusy = false;
    error = undefined;
  }

  return {
    onEvent(event: StreamedEvent): void {
      if (event.type === "session.status_running" || event.type === "session.status_rescheduled")
        isBusy = true;
      if (event.type === "session.error" && event.error.retry_status.type !== "retrying") {
        const { type, message } = event.error;
        error = type.startsWith("repository_") ? `${message} ${REPOSITORY_REMEDY}` : message;
      }
      if (event.type === "session.status_terminated" || event.type === "session.deleted") {
        end(error ?? "The session has ended. Send a message to start another.");
      }
      if (event.type !== "session.status_idle") return;
      const failure = failureOf(event);
      if (event.stop_reason.type === "requires_action") isBusy = true;
      // A session may say twice that it is idle, and the second must not end a turn that has not begun.
      else if (isBusy || failure) end(failure);
    },
    isBusy: (): boolean => isBusy,
    /** Resolves when the next turn ends. Call it before sending the event that starts or stops that turn. */
    nextEnding: (): Promise<Ending> => new Promise((resolve) => waiting.push(resolve)),
  };
}
