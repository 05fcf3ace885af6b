// Follows a session's events. The stream cannot resume from a cursor, so each reconnection opens it first,
// then lists the events that were missed, and drops repeats.
import { messageOf } from "../../../../shared/http/errors.ts";
import type { DriverOptions } from "../driver.ts";
import { type Api, type CloudEvent, explain, isRefusal, retryDelay, type StreamedEvent } from "./api.ts";

/** After this many failures in a row the owner is told. */
const QUIET_FAILURES = 4;

export interface Listener {
  /** Called once, with all that happened before this run. */
  past(events: CloudEvent[]): void;
  /** Called once for each later event. */
  event(event: StreamedEvent): void;
  lost(reason: string): void;
}

/** Resolves once `listener.past` has been called, and keeps following until the driver's signal aborts. */
export function follow(
  api: Api,
  sessionId: string,
  options: DriverOptions,
  listener: Listener,
): Promise<void> {
  const { signal, host, launch } = options;
  const { events } = api.sessions;
  const seen = new Set<string>();
  const started = Promise.withResolvers<void>();
  let hasStarted = false;
  let latest: string | undefined;
  let failures = 0;

  function isNew({ id, type, processed_at }: CloudEvent): boolean {
    if (seen.has(id)) return false;
    seen.add(id);
    // A client's event may have a later timestamp than the events after it, so it cannot serve as the cursor.
    if (processed_at && !type.startsWith("user.")) latest = processed_at;
    return true;
  }

  async function catchUp(): Promise<void> {
    const listed = await Array.fromAsync(events.list(sessionId, { "created_at[gte]": latest }, { signal }));
    const missed = listed.filter(isNew);
    if (hasStarted) for (const event of missed) listener.event(event);
    else listener.past(missed);
    hasStarted = true;
    started.resolve();
  }

  async function listen(): Promise<void> {
    const stream = await events.stream(sessionId, { event_deltas: ["agent.message"] }, { signal });
    try {
      await catchUp();
      failures = 0;
      // If a message began streaming on an earlier connection, deltas were missed. Its remaining deltas are
      // skipped, and it is shown when it arrives whole.
      let previewed: string | undefined;
      for await (const event of stream) {
        await host.roomForOutput();
        if (event.type === "event_start") {
          previewed = seen.has(event.event.id) ? undefined : event.event.id;
          continue;
        }
        const counts = event.type === "event_delta" ? event.event_id === previewed : isNew(event);
        if (counts) listener.event(event);
      }
    } finally {
      stream.controller.abort();
    }
  }

  async function keepListening(): Promise<void> {
    while (!signal.aborted) {
      try {
        await listen();
      } catch (error) {
        if (signal.aborted) return;
        if (!hasStarted || isRefusal(error)) throw error;
        console.error("Lost the session's stream:", messageOf(error));
        const text = `${launch.label} cannot be reached. Its work goes on there, and Beckon keeps trying.`;
        if (++failures === QUIET_FAILURES) host.emit({ type: "notice", level: "warning", text });
      }
      await Bun.sleep(retryDelay(failures));
    }
  }

  keepListening().catch((error: unknown) =>
    hasStarted ? listener.lost(explain(error, options)) : started.reject(error),
  );
  return started.promise;
}
