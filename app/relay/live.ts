// The live connection: applies what the relay sends, and follows one transcript at a time.
import { batch } from "@preact/signals";
import type { ServerFrame } from "../../shared/sync/live.ts";
import { inBackground } from "./background.ts";
import { keepOnlyTranscripts } from "./cache.ts";
import { applyEvents, cacheOverview, currentPlace, replaceOverview } from "./overview.ts";
import { trackPresence } from "./presence.ts";
import { noteSettled } from "./receipts.ts";
import { isRefusal, Unreachable } from "./request.ts";
import { sendWaiting } from "./sending.ts";
import { call, connection, relayFault, signedOut } from "./session.ts";
import { createSocket } from "./socket.ts";

/** How long to wait for the reason before calling a failed connection "offline". */
const DIAGNOSIS_MS = 1500;

export type TranscriptFrame = Extract<ServerFrame, { conversationId: string }>;

export interface Follower {
  conversationId: string;
  /** How far its transcript reaches in this log, if it was read from this log. */
  cursorIn(log: string): number | undefined;
  apply(frame: TranscriptFrame, log: string): void;
}

/** A failure from before the latest wake says nothing of the attempt that it began. */
let wakes = 0;
let follower: Follower | undefined;
/** The follower whose frames are arriving now. Any before them were meant for an earlier visit. */
let addressee: Follower | undefined;

const socket = createSocket({ url, onFrame, onDown, onRevoked });
const presence = trackPresence(socket.send);

/** Connects now, or checks that the connection still works. */
export function wake(): void {
  if (signedOut.value) return;
  wakes += 1;
  socket.wake();
  sendWaiting();
}

export function disconnect(): void {
  socket.close();
  connection.value = "connecting";
}

/** Returns the function that stops following. */
export function follow(next: Follower): () => void {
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
    addressee = opener;
  });
  const cursor = follower?.cursorIn(currentPlace()?.log ?? "");
  socket.send({ type: "open", conversationId: follower?.conversationId ?? null, cursor });
}

function url(): string {
  const place = currentPlace();
  const query = place ? `?log=${encodeURIComponent(place.log)}&cursor=${place.cursor}` : "";
  return `${location.origin.replace("http", "ws")}/api/live${query}`;
}

function onFrame(frame: ServerFrame, first: boolean): void {
  if (first) relayFault.value = undefined;
  if (frame.type === "fault") {
    relayFault.value = frame.message;
  } else if (frame.type === "snapshot" || frame.type === "events") {
    batch(() => applyOverviewFrame(frame));
    cacheOverview();
    presence.acknowledge(frame.cursor);
  } else if ("conversationId" in frame && addressee === follower) {
    follower?.apply(frame, currentPlace()?.log ?? "");
  }
  if (!first) return;
  presence.report();
  if (follower) openTranscript();
  sendWaiting();
}

function applyOverviewFrame(frame: ServerFrame & { type: "snapshot" | "events" }): void {
  connection.value = "live";
  if (frame.type === "snapshot") {
    replaceOverview(frame);
    inBackground("clear deleted transcripts", keepOnlyTranscripts(frame.conversations.map(({ id }) => id)));
    return;
  }
  applyEvents(frame.events, frame.cursor);
  for (const event of frame.events) {
    if (event.type === "card_settled") noteSettled(event.card);
  }
}

function onDown(wasLive: boolean): void {
  if (wasLive) connection.value = "connecting";
  else inBackground("check its sign-in", diagnose());
}

/** A browser never says why a socket was refused, but a request does. */
async function diagnose(): Promise<void> {
  const wakesBefore = wakes;
  function markOffline(): void {
    const stillDown = wakes === wakesBefore && connection.value !== "live" && !signedOut.value;
    if (stillDown) connection.value = "offline";
  }

  const slow = setTimeout(markOffline, DIAGNOSIS_MS);
  try {
    await call("GET /api/settings");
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
