// Claude Cloud: a Managed Agents session, which runs on Anthropic's machines whether or not a worker listens.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Message } from "../../../../shared/conversations/message.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import type { Driver, DriverOptions, Image } from "../driver.ts";
import {
  type Api,
  type CloudEvent,
  explain,
  isRefusal,
  type OutgoingEvent,
  openApi,
  type StreamedEvent,
} from "./api.ts";
import { type Block, documentsOf } from "./attachments.ts";
import { createCalls } from "./calls.ts";
import { createEventReader } from "./events.ts";
import { follow } from "./follow.ts";
import { createProgress } from "./progress.ts";
import { openSession } from "./session.ts";

export async function startCloudDriver(options: DriverOptions): Promise<Driver> {
  const api = await openApi(options);
  try {
    return await drive(api, options);
  } catch (error) {
    throw new Error(explain(error, options));
  }
}

async function drive(api: Api, options: DriverOptions): Promise<Driver> {
  const { host, launch, signal } = options;
  const ended = once(signal, "abort");
  const { id: sessionId, agent } = await openSession(api, options);
  /** Holds the id of the last event shown, so that a later worker can show what happened in between. */
  const bookmark = join(launch.folder, "bookmarks", encodeURIComponent(sessionId));
  // The SDK's retry could give the agent a message twice.
  const send = (events: OutgoingEvent[]): Promise<unknown> =>
    api.sessions.events.send(sessionId, { events }, { maxRetries: 0 });
  const read = createEventReader();
  const progress = createProgress();
  const calls = createCalls(options, send);
  const loss = Promise.withResolvers<{ failure: string }>();
  let isCancelled = false;

  function handleEvent(event: StreamedEvent, isShown: boolean): void {
    const shown = read(event);
    if (isShown) for (const each of shown) host.emit(each);
    if (isShown && shown.length > 0 && "id" in event) writeAtomically(bookmark, event.id);
    if (event.type === "session.status_terminated" || event.type === "session.deleted") {
      void progress.nextEnding().then(({ failure }) => lose(`${launch.label}: ${failure}`));
    }
    calls.onEvent(event);
    progress.onEvent(event);
  }

  function handlePast(events: CloudEvent[]): void {
    const lastId = existsSync(bookmark) ? readFileSync(bookmark, "utf8") : undefined;
    const last = events.findIndex(({ id }) => id === lastId);
    for (const [index, event] of events.entries()) handleEvent(event, index > last);
  }

  function lose(reason: string): void {
    host.emit({ type: "lost", reason });
    loss.resolve({ failure: reason });
  }

  function handleLive(event: StreamedEvent): void {
    handleEvent(event, true);
    calls.raise();
  }

  async function interrupt(): Promise<void> {
    const stop: OutgoingEvent = { type: "user.interrupt" };
    const refusals = calls.refuseAll();
    try {
      await send([...refusals, stop]);
    } catch (error) {
      // Another client may just have answered one of them.
      if (refusals.length === 0 || !isRefusal(error)) throw error;
      await send([stop]);
    }
  }

  async function prompt(
    parts: string[],
    images: Image[],
    files: Message["files"],
  ): Promise<"finished" | "cancelled"> {
    isCancelled = false;
    const content: Block[] = [
      // The API refuses empty text, which a message of attachments alone has.
      ...parts.filter((text) => text.trim() !== "").map((text) => ({ type: "text" as const, text })),
      ...images.map(({ data, mimeType }) => ({
        type: "image" as const,
        source: { type: "base64" as const, data, media_type: mimeType },
      })),
      ...(await documentsOf(files)),
    ];
    if (isCancelled) return "cancelled";
    const ending = progress.nextEnding();
    await send([{ type: "user.message", content }]).catch((error: unknown) => {
      const caveat = isRefusal(error)
        ? ""
        : " It may have your message all the same; if so, its work will show here.";
      throw new Error(explain(error, options) + caveat);
    });
    const { failure } = await Promise.race([ending, loss.promise]);
    if (isCancelled) return "cancelled";
    if (failure) throw new Error(`${launch.label}: ${failure}`);
    return "finished";
  }

  host.emit({ type: "facts", facts: { model: agent.model.id, effort: agent.model.effort?.type } });
  await follow(api, sessionId, options, { past: handlePast, event: handleLive, lost: lose });
  if (progress.isBusy()) {
    // The session is still running the turn of a worker that died. The relay has marked that turn
    // interrupted, so stop it in the cloud too.
    const ending = progress.nextEnding();
    await interrupt();
    await Promise.race([ending, loss.promise]);
  }

  return {
    sessionId,
    canSteer: false,
    explainsDenialBy: "verdict",
    mustAskNeedsRestart: false,
    isRemote: true,
    configure: async () => undefined,
    prompt,
    steer: async () => false,
    cancel() {
      isCancelled = true;
      return interrupt();
    },
    ended,
  };
}
