import * as z from "zod";
import { levels, type PeerCard, type PeerCards } from "../../../shared/features/peers.ts";
import { messageOf, Refusal } from "../../../shared/http/errors.ts";
import { oneLine } from "../../../shared/text/clip.ts";
import { createGuesses } from "../../platform/auth/guesses.ts";
import { log } from "../../platform/config/log.ts";
import { VERSION } from "../../platform/config/version.ts";
import { parseInput, readJson } from "../../platform/http/input.ts";
import { type Route, rawRoute, route } from "../../platform/http/route.ts";
import { callPeer, GLANCE_MS } from "./client.ts";
import { offerSchema } from "./pairing.ts";
import { asName, type PeerRow, THIS_RELAY } from "./peer-table.ts";
import type { Peers, PeersOptions } from "./peers.ts";

const level = z.enum(levels);
const CARDS_SHOWN = 200;
const QUESTION_CHARACTERS = 300;

const cardsSchema = z.object({
  cards: z.array(
    z.object({
      id: z.guid(),
      conversationId: z.guid(),
      conversationTitle: z.string(),
      kind: z.enum(["question", "approval", "plan"]),
      question: z.string(),
      createdAt: z.iso.datetime(),
    }),
  ),
});

/** `beforeUnpairing` runs inside the transaction. */
export function peerRoutes(
  peers: Peers,
  options: PeersOptions,
  beforeUnpairing: (peer: PeerRow) => void,
): Route[] {
  const { store, config, events, cards } = options;
  const { table, pairing } = peers;
  const guesses = createGuesses();
  const reachable = (): PeerRow[] => table.all().filter(({ url }) => url);

  function unpair(peer: PeerRow): void {
    store.commit(() => {
      beforeUnpairing(peer);
      peers.remove(peer);
    });
  }

  function rename(peer: PeerRow, typed: string): string {
    const name = asName(typed);
    const others = table.all().filter(({ id }) => id !== peer.id);
    const taken = ["", THIS_RELAY, ...others.map((other) => other.name.toLowerCase())];
    if (!taken.includes(name.toLowerCase())) return name;
    throw new Refusal("invalid_input", `name: "${typed}" is taken or has no letters. Choose another.`);
  }

  return [
    route("GET /api/peers", {
      access: "owner",
      query: z.object({ check: z.stringbool().default(false) }),
      async handle({ query }) {
        if (query.check) await Promise.all(reachable().map(peers.check));
        return { peers: table.all().map(peers.describe), inbound: config.current().teamwork.inbound };
      },
    }),
    route("PATCH /api/peers", {
      access: "owner",
      body: z.object({ inbound: z.boolean() }),
      handle({ body }) {
        config.set(["teamwork", "inbound"], body.inbound);
        events.announce({ type: "changed", topic: "peers" });
        return { ok: true };
      },
    }),
    route("POST /api/peers/links", {
      access: "owner",
      body: z.object({ level }),
      handle: ({ body }) => pairing.makeLink(body.level),
    }),
    route("POST /api/peers", {
      access: "owner",
      body: z.object({ link: z.string().max(2000), level: level.optional() }),
      async handle({ body }) {
        const peer = await pairing.join(body.link, body.level);
        await peers.check(peer);
        return peers.describe(peer);
      },
    }),
    route("PATCH /api/peers/:id", {
      access: "owner",
      body: z.object({ name: z.string().max(200).optional(), level: level.optional() }),
      handle({ params, body }) {
        const peer = table.find(params.id);
        if (!peer) throw new Refusal("not_found", "There is no such relay. It may have been unpaired.");
        if (body.level && !peer.level) {
          throw new Refusal(
            "conflict",
            `${peer.name} cannot reach this relay. Give it a pairing link from here.`,
          );
        }
        const name = body.name === undefined ? peer.name : rename(peer, body.name);
        const changed = { ...peer, name, level: body.level ?? peer.level };
        peers.save(changed);
        return peers.describe(changed);
      },
    }),
    route("DELETE /api/peers/:id", {
      access: "owner",
      handle({ params }) {
        const peer = table.find(params.id);
        if (peer) unpair(peer);
        if (peer?.url) {
          callPeer(peer, { path: "/peer/unpair", answer: z.unknown() }).catch((error: unknown) =>
            log("A relay was not told that it is unpaired", messageOf(error)),
          );
        }
        return { ok: true };
      },
    }),
    route("GET /api/peers/cards", {
      access: "owner",
      handle: async () => ({ relays: await Promise.all(reachable().map(cardsOn)) }),
    }),

    rawRoute("POST /peer/pair", "open", async ({ request, address }) => {
      const offer = parseInput(offerSchema, await readJson(request));
      guesses.check(address);
      const welcome = pairing.accept(offer);
      if (welcome) return Response.json(welcome);
      guesses.wrong(address);
      throw new Refusal("unauthorized", "That link is wrong, used or over ten minutes old. Make a new one.");
    }),
    rawRoute("POST /peer/hello", "peer", ({ caller }) =>
      Response.json({ version: VERSION, level: peers.calling(caller.id).level }),
    ),
    rawRoute("POST /peer/cards", "peer", () =>
      Response.json({ cards: cards.listOpen().slice(-CARDS_SHOWN).map(outline) }),
    ),
    rawRoute("POST /peer/unpair", "peer", ({ caller }) => {
      unpair(peers.calling(caller.id));
      return Response.json({ ok: true });
    }),
  ];
}

async function cardsOn(peer: PeerRow): Promise<PeerCards> {
  const place = { name: peer.name, url: peer.url ?? "" };
  try {
    return {
      ...place,
      ...(await callPeer(peer, { path: "/peer/cards", answer: cardsSchema, patienceMs: GLANCE_MS })),
    };
  } catch (error) {
    return { ...place, cards: [], problem: messageOf(error) };
  }
}

function outline({ id, conversationId, conversationTitle, kind, question, createdAt }: PeerCard): PeerCard {
  return {
    id,
    conversationId,
    conversationTitle,
    kind,
    question: oneLine(question, QUESTION_CHARACTERS),
    createdAt,
  };
}
