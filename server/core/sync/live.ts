import * as z from "zod";
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { Card } from "../../../shared/cards/cards.ts";
import type { ItemPage } from "../../../shared/conversations/items.ts";
import type { ConversationPage } from "../../../shared/conversations/listing.ts";
import {
  CLOSE_REVOKED,
  type ClientFrame,
  type ServerFrame,
  type Snapshot,
} from "../../../shared/sync/live.ts";
import { log } from "../../platform/config/log.ts";
import { explainStorageFault } from "../../platform/config/storage-faults.ts";
import type { Socket, SocketRoute, SocketSession } from "../../platform/http/socket.ts";
import type { Batch, EventLog } from "../../platform/store/event-log.ts";
import type { Presence } from "./presence.ts";

export interface LiveOptions {
  events: EventLog;
  /** Names the run of numbers that cursors belong to. */
  logId: string;
  presence: Presence;
  overview(): ConversationPage & { cards: Card[] };
  opening(conversationId: string): (ItemPage & { facts: AgentFacts }) | undefined;
}

export interface Live {
  route: SocketRoute;
  snapshot(): Snapshot;
  /** Closes the sockets of a device or token. */
  disconnect(credentialId: string): void;
}

interface Client {
  socket: Socket;
  credentialId?: string;
  following: string | null;
}

const DEAF: SocketSession = { receive: () => undefined, closed: () => undefined };
const CLOSE_BAD_FRAME = 1008;
const cursor = z.int().min(0);

const clientFrameSchema: z.ZodType<ClientFrame> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("open"), conversationId: z.string().nullable(), cursor: cursor.optional() }),
  z.object({ type: z.literal("presence"), visible: z.boolean(), idleMs: z.number() }),
  z.object({ type: z.literal("seen"), cursor }),
  z.object({ type: z.literal("ping") }),
]);

/** Catching up and following are both synchronous, so no event can fall between them. */
export function createLive({ events, logId, presence, overview, opening }: LiveOptions): Live {
  const clients = new Set<Client>();

  const snapshot = (): Snapshot => ({ log: logId, cursor: events.latest(), ...overview() });

  function catchUp(query: URLSearchParams): ServerFrame {
    const from =
      query.get("log") === logId
        ? cursor.safeParse(Number(query.get("cursor") || Number.NaN)).data
        : undefined;
    const missed = from === undefined ? undefined : events.since(from);
    if (missed) return { type: "events", cursor: events.latest(), events: missed };
    return { type: "snapshot", ...snapshot() };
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
    const forAll: ServerFrame = { type: "events", cursor, events: relay.map(({ event }) => event) };
    const text = relay.length > 0 && JSON.stringify(forAll);
    for (const client of clients) {
      const own = transcript.filter(({ conversationId }) => conversationId === client.following);
      if (client.following !== null && own.length > 0) {
        send(client, {
          type: "transcript_events",
          conversationId: client.following,
          cursor,
          events: own.map(({ event }) => event),
        });
      }
      if (text) client.socket.send(text);
    }
  }

  events.listen(broadcast);

  return {
    snapshot,
    route: {
      path: "/api/live",
      access: "owner",
      open({ request, caller }, socket) {
        const client: Client = {
          socket,
          credentialId: "id" in caller ? caller.id : undefined,
          following: null,
        };
        // With no pong to its ping, the device tries again.
        if (!sendStored(client, () => catchUp(new URL(request.url).searchParams))) return DEAF;
        clients.add(client);
        return {
          receive(raw) {
            const frame = clientFrameSchema.safeParse(raw);
            if (frame.success) receive(client, frame.data);
            else socket.close(CLOSE_BAD_FRAME, "Not a frame of this protocol: see docs/api.md");
          },
          closed() {
            clients.delete(client);
            presence.update(client);
          },
        };
      },
    },
    disconnect(credentialId) {
      for (const client of clients) {
        if (client.credentialId === credentialId) client.socket.close(CLOSE_REVOKED, "Signed out");
      }
    },
  };
}

/** False if the database could not be read, which the client is told instead. */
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
  client.socket.send(JSON.stringify(frame));
}
