import * as z from "zod";
import { levels } from "../../../shared/features/peers.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { createGuesses } from "../../platform/auth/guesses.ts";
import { VERSION } from "../../platform/config/version.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { pairRequestSchema } from "./pairing.ts";
import { asName, type PeerRow, THIS_RELAY } from "./peer-table.ts";
import type { Peers, PeersOptions } from "./peers.ts";
import { answerFollower, followRequestSchema, summarizeCards } from "./reporting.ts";

const level = z.enum(levels);
const revoked = z.literal(false, "expected false. To grant it, pair the relays again").optional();

export function peerRoutes(peers: Peers, options: PeersOptions) {
  const { store, config, events, cards } = options;
  const { table, pairing, grants, machines } = peers;
  const guesses = createGuesses();

  function rename(peer: PeerRow, typed: string): string {
    const name = asName(typed);
    const others = table.all().filter(({ id }) => id !== peer.id);
    const taken = ["", THIS_RELAY, ...others.map((other) => other.name.toLowerCase())];
    if (!taken.includes(name.toLowerCase())) return name;
    throw new Refusal("invalid_input", `name: "${typed}" is taken or has no letters. Choose another.`);
  }

  return createRoutes("Peers")
    .get(
      "/api/peers",
      async ({ query }) => {
        if (query.check) await Promise.all(table.reachable().map(peers.check));
        return { peers: table.all().map(peers.describe), inbound: config.current().teamwork.inbound };
      },
      {
        access: "direct",
        query: z.object({ check: z.stringbool().optional() }),
        summary: "`{peers, inbound}`. With `check`, each peer is asked for its health first.",
      },
    )
    .patch(
      "/api/peers",
      ({ body }) => {
        config.set(["teamwork", "inbound"], body.inbound);
        events.announce({ type: "changed", topic: "peers" });
        return { ok: true };
      },
      {
        access: "direct",
        body: z.object({ inbound: z.boolean() }),
        summary: "With `inbound` off, peers may only read and wait.",
      },
    )
    .post("/api/peers/links", ({ body }) => pairing.makeLink({ devices: false, ...body }), {
      access: "direct",
      body: z.object({ level, devices: z.boolean().optional() }),
      summary:
        "`{id, url, expiresAt}`: a pairing link. Whoever uses it may reach this relay at `level`, and with `devices` [control it](machines.md).",
    })
    .get("/api/peers/links/:id", ({ params }) => ({ valid: pairing.isLinkValid(params.id) }), {
      access: "direct",
      summary: "`{valid}`: false once the pairing link is used or too old.",
    })
    .post(
      "/api/peers",
      async ({ body }) => {
        const { link, level, devices = false } = body;
        if (devices && !level) {
          throw new Refusal(
            "invalid_input",
            "devices: the other relay must be able to reach this one. Give a `level` too.",
          );
        }
        const peer = await pairing.join(link, level && { level, devices });
        await peers.check(peer);
        return peers.describe(peer);
      },
      {
        access: "direct",
        body: z.object({
          link: z.string().max(2000),
          level: level.optional(),
          devices: z.boolean().optional(),
        }),
        summary:
          "Pairs with another relay's link. With `level`, that relay may reach this one too, and with `devices` control it.",
      },
    )
    .patch(
      "/api/peers/:id",
      ({ params, body }) => {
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
        store.commit(() => {
          if (body.devicesHere === false) grants.setHere(peer, undefined);
          if (body.devicesThere === false) grants.setThere(peer.id, undefined);
          peers.save(changed);
        });
        return peers.describe(changed);
      },
      {
        access: "direct",
        body: z.object({
          name: z.string().max(200).optional(),
          level: level.optional(),
          devicesHere: revoked,
          devicesThere: revoked,
        }),
        summary: "Renames a peer, changes its level, or revokes a grant of `devices`.",
      },
    )
    .delete(
      "/api/peers/:id",
      ({ params }) => {
        const peer = table.find(params.id);
        if (peer) peers.unpair(peer);
        return { ok: true };
      },
      { access: "direct", summary: "Unpairs a relay, and revokes its keys and the approvals that name it." },
    )
    .get("/api/peers/cards", () => ({ relays: machines.cards() }), {
      access: "direct",
      summary: "`{relays}`, each with its open `cards` as last heard.",
    })
    .post(
      "/peer/pair",
      ({ body, address }) => {
        guesses.check(address);
        const response = pairing.accept(body);
        if (response) return response;
        guesses.wrong(address);
        throw new Refusal(
          "unauthorized",
          "That link is wrong, used or over ten minutes old. Make a new one.",
        );
      },
      {
        access: "open",
        body: pairRequestSchema,
        summary: "Another relay trades a pairing link's secret for a key.",
      },
    )
    .post(
      "/peer/hello",
      ({ caller }) => ({ version: VERSION, level: peers.requireByCredential(caller.id).level }),
      { access: "peer", summary: "`{version, level}`: the calling relay's level here." },
    )
    .post("/peer/cards", () => ({ cards: summarizeCards(cards) }), {
      access: "peer",
      summary: "`{cards}`: a summary of each open card.",
    })
    .post(
      "/peer/follow",
      ({ body, caller, request }) => answerFollower(peers, options, caller.id, body, request.signal),
      {
        access: "peer",
        body: followRequestSchema,
        summary: "A long poll for this relay's version and open cards, and with `devicesKey` its pushes.",
      },
    )
    .post(
      "/peer/unpaired",
      ({ body }) => ({ unpaired: body.to === peers.identity().id && !table.find(body.from) }),
      {
        access: "open",
        body: z.object({ from: z.string().max(64), to: z.string().max(64) }),
        summary: "`{unpaired}`: whether this is the relay `to`, and holds no pairing with the relay `from`.",
      },
    )
    .post(
      "/peer/unpair",
      ({ caller }) => {
        peers.remove(peers.requireByCredential(caller.id));
        return { ok: true };
      },
      { access: "peer", summary: "Unpairs the calling relay." },
    );
}
