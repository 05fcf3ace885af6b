import * as z from "zod";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { Card } from "../../../shared/cards/cards.ts";
import type { ItemPage } from "../../../shared/conversations/items.ts";
import type { ConversationPage } from "../../../shared/conversations/listing.ts";
import type { Machines } from "../../../shared/features/peers.ts";
import type { RelayEvent } from "../../../shared/sync/events.ts";
import {
  CLOSE_REVOKED,
  type ClientFrame,
  type ServerFrame,
  type Snapshot,
} from "../../../shared/sync/live.ts";
import type { Credentials } from "../../platform/auth/credentials.ts";
import { log, logged } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import { type Caller, createRoutes, credentialIdOf } from "../../platform/http/routes.ts";
import type { Batch, EventLog } from "../../platform/store/event-log.ts";
import type { Presence } from "./presence.ts";
import { sendInOrder } from "./send-in-order.ts";

interface LiveOptions {
  events: EventLog;
  /** Identifies the event log that cursors refer to. A client with another id gets a snapshot. */
  logId: string;
  presence: Presence;
  credentials: Pick<Credentials, "onRevoked">;
  overview(): ConversationPage & { cards: Card[] };
  machines(): Machines | undefined;
  opening(conversationId: string): (ItemPage & { facts: AgentFacts }) | undefined;
}

type Socket = Pick<Bun.ServerWebSocket, "sendText" | "close" | "terminate">;

interface Client {
  socket: Socket;
  caller: Caller;
  following: string | null;
}

const CLOSE_BAD_FRAME = 1008;
const cursor = z.int().min(0);

const clientFrameSchema: z.ZodType<ClientFrame> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("open"), conversationId: z.string().nullable(), cursor: cursor.optional() }),
  z.object({
    type: z.literal("presence"),
    visible: z.boolean(),
    idleMs: z.number(),
    timeZone: z.string().max(64).optional(),
  }),
  z.object({ type: z.literal("seen"), cursor }),
  z.object({ type: z.literal("ping") }),
]);

/** Catching up and following are both synchronous, so no event can fall between them. */
export function createLive({
  events,
  logId,
  presence,
  credentials,
  overview,
  machines,
  opening,
}: LiveOptions) {
  const clients = new Map<Socket, Client>();

  const ownSnapshot = (): Snapshot => ({ log: logId, cursor: events.latest(), ...overview() });
  const snapshot = (): Snapshot => ({ ...ownSnapshot(), machines: machines() });

  function catchUp(client: Client, query: URLSearchParams): ServerFrame {
    const from =
      query.get("log") === logId
        ? cursor.safeParse(Number(query.get("cursor") || Number.NaN)).data
        : undefined;
    const missed = from === undefined ? undefined : events.since(from);
    if (missed)
      return {
        type: "events",
        cursor: events.latest(),
        events: isPassedOn(client) ? ownEvents(missed) : missed,
      };
    return { type: "snapshot", ...(isPassedOn(client) ? ownSnapshot() : snapshot()) };
  }

  function catchUpTranscript(conversationId: string, from: number | undefined): ServerFrame {
    const page = opening(conversationId);
    if (!page) return { type: "missing", conversationId };
    const missed = from === undefined ? undefined : events.transcriptSince(from, conversationId);
    const head = { conversationId, cursor: events.latest() };
    return missed
      ? { type: "transcript_events", ...head, events: missed }
      : { type: "transcript", ...head, ...page };
  }

  function receive(client: Client, frame: ClientFrame): void {
    switch (frame.type) {
      case "open": {
        const { conversationId, cursor } = frame;
        client.following = conversationId;
        if (conversationId !== null) sendStored(client, () => catchUpTranscript(conversationId, cursor));
        break;
      }
      case "presence":
        if (frame.visible && frame.timeZone) presence.onTimeZone.run(frame.timeZone);
        presence.update(client, {
          visible: frame.visible,
          touchedAt: Date.now() - Math.max(0, frame.idleMs),
        });
        break;
      case "seen":
        presence.update(client, { seen: Math.min(frame.cursor, events.latest()) });
        break;
      case "ping":
        send(client, { type: "pong" });
        break;
    }
  }

  function broadcast({ cursor, relay, transcript }: Batch): void {
    const forAll = { type: "events", cursor, events: relay.map(({ event }) => event) } satisfies ServerFrame;
    const text = relay.length > 0 && JSON.stringify(forAll);
    for (const client of clients.values()) {
      const own = transcript.filter(({ conversationId }) => conversationId === client.following);
      if (client.following !== null && own.length > 0) {
        send(client, {
          type: "transcript_events",
          conversationId: client.following,
          cursor,
          events: own.map(({ event }) => event),
        });
      }
      if (text && isPassedOn(client)) send(client, { ...forAll, events: ownEvents(forAll.events) });
      else if (text) sendInOrder(client.socket, text);
    }
  }

  function connect(socket: Socket, caller: Caller, url: string): void {
    const client: Client = { socket, caller, following: null };
    try {
      // A client that could not catch up is not registered. Its ping then gets no pong, so it reconnects.
      if (sendStored(client, () => catchUp(client, new URL(url).searchParams))) clients.set(socket, client);
    } catch (error) {
      log("Could not open a socket", error);
      socket.terminate();
    }
  }

  function read(socket: Socket, message: unknown): void {
    const client = clients.get(socket);
    if (!client) return;
    const frame = clientFrameSchema.safeParse(message);
    if (frame.success) receive(client, frame.data);
    else socket.close(CLOSE_BAD_FRAME, "Not a frame of this protocol: see docs/api.md");
  }

  function forget(socket: Socket): void {
    const client = clients.get(socket);
    clients.delete(socket);
    if (client) presence.update(client);
  }

  events.listen(broadcast);
  credentials.onRevoked((id) => {
    for (const { socket, caller } of clients.values()) {
      if (credentialIdOf(caller) === id) socket.close(CLOSE_REVOKED, "Signed out");
    }
  });

  return {
    snapshot,
    routes: createRoutes("Events").ws("/api/live", {
      access: "owner",
      summary: "The [live socket](api.md#the-live-socket).",
      open: ({ raw, data }) => connect(raw, data.caller, data.request.url),
      message: ({ raw }, message) => logged("reading a socket", read)(raw, message),
      close: ({ raw }) => logged("closing a socket", forget)(raw),
    }),
  };
}

/** A device of a paired relay. It may control this relay, and learns nothing of this relay's other peers. */
function isPassedOn({ caller }: Client): boolean {
  return caller.role === "peer_devices";
}

function ownEvents(events: RelayEvent[]): RelayEvent[] {
  return events.filter(({ type }) => type !== "machines");
}

/** Sends the frame that `read` returns. If the database cannot be read, sends a fault and returns false. */
function sendStored(client: Client, read: () => ServerFrame): boolean {
  try {
    send(client, read());
    return true;
  } catch (error) {
    const message = explainStorageFault(error);
    if (!message) throw error;
    log("Could not bring a device up to date", error);
    send(client, { type: "fault", message });
    return false;
  }
}

function send(client: Client, frame: ServerFrame): void {
  sendInOrder(client.socket, JSON.stringify(frame));
}
