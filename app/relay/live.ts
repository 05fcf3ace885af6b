// The live connection to a relay. It applies the frames that arrive, follows one transcript at a time,
// and reports whether anyone is looking at the page.

import { batch } from "@preact/signals";
import { Unreachable } from "../../shared/http/client.ts";
import type { ClientFrame, ServerFrame } from "../../shared/sync/live.ts";
import { inBackground } from "./background.ts";
import type { Cache } from "./cache.ts";
import { isRefusal, type RelayClient } from "./client.ts";
import type { Overview } from "./overview.ts";
import type { PageOutbox } from "./page-outbox.ts";
import type { Receipts } from "./receipts.ts";
import type { Session } from "./session.ts";
import { createSocket } from "./socket.ts";

/** How long to wait for the reason before calling a failed connection "offline". */
const DIAGNOSIS_MS = 1500;
const REPORT_PRESENCE_EVERY_MS = 20_000;

export type TranscriptFrame = Extract<ServerFrame, { conversationId: string }>;

/** An open transcript, which receives its conversation's frames. */
interface Follower {
  conversationId: string;
  /** The last event that it has of this log. Undefined if it was read from another log. */
  cursorIn(log: string): number | undefined;
  apply(frame: TranscriptFrame, log: string): void;
}

interface Dependencies {
  client: RelayClient;
  session: Session;
  cache: Cache;
  overview: Overview;
  receipts: Receipts;
  outbox: PageOutbox;
}

export function createLive({ client, session, cache, overview, receipts, outbox }: Dependencies) {
  const { connection, signedOut, fault } = session;
  const socket = createSocket<ServerFrame, ClientFrame>({ url, onFrame, onDown, onRevoked });
  const presence = createPresence(socket.send);
  /** Counts calls of `wake`, so that an earlier attempt's failure does not mark a later attempt as offline. */
  let wakes = 0;
  let isPaused = false;
  let follower: Follower | undefined;
  /** Equals `follower` once every frame meant for the previous follower has arrived. Until then frames are dropped. */
  let confirmedFollower: Follower | undefined;

  function start(): void {
    presence.start();
    addEventListener("online", wake);
    addEventListener("offline", wake);
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) wake();
    });
  }

  /** Connects now, or checks that the connection still works. */
  function wake(): void {
    if (signedOut.value) return;
    wakes += 1;
    if (!isPaused) socket.wake();
    outbox.sendWaiting();
  }

  /** Keeps the socket closed until `resume`. The outbox goes on trying. */
  function pause(state: "connecting" | "offline"): void {
    isPaused = true;
    socket.close();
    connection.value = state;
  }

  function resume(): void {
    if (!isPaused) return;
    isPaused = false;
    wake();
  }

  function disconnect(): void {
    socket.close();
    connection.value = "connecting";
  }

  /** Returns the function that stops following. */
  function follow(next: Follower): () => void {
    follower = next;
    openTranscript();
    return () => {
      if (follower !== next) return;
      follower = undefined;
      openTranscript();
    };
  }

  function openTranscript(): void {
    const opener = follower;
    socket.drain(() => {
      confirmedFollower = opener;
    });
    const cursor = follower?.cursorIn(overview.position()?.log ?? "");
    socket.send({ type: "open", conversationId: follower?.conversationId ?? null, cursor });
  }

  function url(): string {
    const position = overview.position();
    const query = position ? `?log=${encodeURIComponent(position.log)}&cursor=${position.cursor}` : "";
    return location.origin.replace("http", "ws") + client.url(`/api/live${query}`);
  }

  function onFrame(frame: ServerFrame, first: boolean): void {
    if (first) fault.value = undefined;
    if (frame.type === "fault") {
      fault.value = frame.message;
    } else if (frame.type === "snapshot" || frame.type === "events") {
      batch(() => applyOverviewFrame(frame));
      overview.saveToCache();
      presence.acknowledge(frame.cursor);
    } else if ("conversationId" in frame && confirmedFollower === follower) {
      follower?.apply(frame, overview.position()?.log ?? "");
    }
    if (!first) return;
    presence.report();
    if (follower) openTranscript();
    outbox.sendWaiting();
  }

  function applyOverviewFrame(frame: ServerFrame & { type: "snapshot" | "events" }): void {
    connection.value = "live";
    if (frame.type === "snapshot") {
      overview.replace(frame);
      const ids = frame.conversations.map(({ id }) => id);
      inBackground("clear deleted transcripts", cache.keepOnlyTranscripts(ids));
      return;
    }
    overview.applyEvents(frame.events, frame.cursor);
    for (const event of frame.events) {
      if (event.type === "card_settled") receipts.noteSettled(event.card);
    }
  }

  function onDown(wasLive: boolean): void {
    if (wasLive) connection.value = "connecting";
    else inBackground("check its sign-in", diagnose());
  }

  /** A browser never says why a socket was refused, so an HTTP request finds out whether the device is signed out. */
  async function diagnose(): Promise<void> {
    const wakesBefore = wakes;
    function markOffline(): void {
      const stillDown = wakes === wakesBefore && connection.value !== "live" && !signedOut.value;
      if (stillDown) connection.value = "offline";
    }

    const slow = setTimeout(markOffline, DIAGNOSIS_MS);
    try {
      await session.call("GET /api/settings");
    } catch (error) {
      if (!(error instanceof Unreachable) && !isRefusal(error, "unauthorized")) throw error;
    } finally {
      clearTimeout(slow);
      markOffline();
    }
  }

  function onRevoked(): void {
    signedOut.value = true;
  }

  return { start, wake, pause, resume, disconnect, follow };
}

/** The relay sends a notification only when no device reports that someone is looking. */
function createPresence(send: (frame: ClientFrame) => void) {
  let touchedAt = Date.now();
  let reportedAt = 0;
  let animationFrame = 0;

  function start(): void {
    for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
      addEventListener(type, touch, { passive: true, capture: true });
    }
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) touchedAt = Date.now();
      report();
    });
  }

  function report(): void {
    reportedAt = Date.now();
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    send({
      type: "presence",
      visible: !document.hidden,
      idleMs: Math.max(0, reportedAt - touchedAt),
      timeZone,
    });
  }

  function touch(): void {
    touchedAt = Date.now();
    if (touchedAt - reportedAt > REPORT_PRESENCE_EVERY_MS) report();
  }

  /**
   * Sends `seen` once the page has drawn the events up to `cursor`. A hidden page gets no animation
   * frames, so it sends this only when it is shown again.
   */
  function acknowledge(cursor: number): void {
    cancelAnimationFrame(animationFrame);
    animationFrame = requestAnimationFrame(() => {
      if (!document.hidden) send({ type: "seen", cursor });
    });
  }

  return { start, report, acknowledge };
}
