// Relays whose puppets call `relay_tool` through their workers' bridges.
import { Database } from "bun:sqlite";
import { join } from "node:path";
import type { NewConversation } from "../../shared/conversations/commands.ts";
import type { Level } from "../../shared/features/peers.ts";
import type { AgentClient } from "../rigs/agent-client.ts";
import { choose } from "../rigs/api-client.ts";
import { startLink } from "../rigs/link.ts";
import type { Puppet } from "../rigs/puppet.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

// biome-ignore lint/suspicious/noExplicitAny: the tests are what checks its shape
export type Result = Record<string, any>;
export type Team = Awaited<ReturnType<typeof startTeam>>;
export type Member = Awaited<ReturnType<Team["agent"]>>;

export async function startTeam({ teamwork = {}, steers = false, ...config }: Record<string, unknown> = {}) {
  const settings = {
    agentSessions: true,
    teamwork: { coalesceSeconds: 0, ...(teamwork as object) },
    ...config,
  };
  const rig = await startPuppetRelay({ config: settings, steers: steers === true });
  return { ...rig, ...teamOf(rig.relay, rig.puppet) };
}

export function teamOf(relay: TestRelay, puppet: Puppet) {
  const turnsWith = (words: string) => puppet.turns.filter(({ text }) => text.includes(words));
  const turnWith = (words: string, index = 0) =>
    until(() => turnsWith(words)[index], `a prompt with "${words}"`);

  /** A conversation in the middle of its first turn. */
  async function agent(more: Partial<NewConversation> = {}, says = "Go") {
    const { id } = await relay.createConversation("puppet", { title: "Lead", ...more });
    await relay.send(id, `${says} ${id}`);
    const turn = await turnWith(`${says} ${id}`);
    const tools = await turn.tools();
    const call = (action: string, parameters: object = {}) => callTool(tools, action, parameters);

    async function answering(effect: string, action: string, parameters: object, reason?: string) {
      const result = call(action, parameters);
      const card = await Promise.race([
        relay.untilCard(id),
        result.then((early) => Promise.reject(new Error(`No card was shown: ${JSON.stringify(early)}`))),
      ]);
      await relay.answer(card, choose(card, effect, reason));
      return { ...(await result), card } as Result;
    }

    return {
      id,
      turn,
      tools,
      call,
      answering,
      /** Expects a card, and allows it. */
      allowed: (action: string, parameters: object = {}) => answering("allow", action, parameters),
      /** Ends the turn. */
      async rest() {
        turn.end();
        await relay.untilState(id, "idle");
      },
      /** The prompts that were not the owner's. */
      async automated() {
        return (await relay.items(id)).flatMap((item) => (item.kind === "user" && item.origin ? [item] : []));
      },
    };
  }

  /** Changes the database of a relay that is not running, which is how these tests make time pass. */
  async function whileDown(sql: string, ...values: (string | number)[]) {
    await relay.kill();
    using db = new Database(join(relay.home, "beckon.db"));
    db.run(sql, values);
    await relay.start();
  }

  const idle = async (more: Partial<NewConversation> = {}) =>
    (await relay.createConversation("puppet", { title: "Helper", ...more })).id;
  return { agent, idle, turnsWith, turnWith, whileDown };
}

export function callTool(tools: AgentClient, action: string, parameters: object = {}): Promise<Result> {
  const result = tools
    .call("relay_tool", { action, relay: "this", ...parameters })
    .then(({ structuredContent }) => structuredContent as Result);
  result.catch(() => undefined);
  return result;
}

/** Whether the devices of `from` may control `to`, and the other way. */
type Devices = { there?: boolean; back?: boolean };

/** Lets `from` reach `to` through a link that can be cut. */
export async function pair(
  from: TestRelay,
  to: TestRelay,
  level: Level,
  back?: Level,
  devices: Devices = {},
) {
  const link = await startLink(to.url);
  const { url } = await to.api("POST /api/peers/links", { body: { level, devices: devices.there } });
  const peer = await from.api("POST /api/peers", {
    body: { link: url.replace(to.url, link.url), level: back, devices: devices.back },
  });
  return { ...link, peer, [Symbol.asyncDispose]: link.close };
}

export const code = (name: string) => ({ ok: false, code: `REMOTE_RELAY_${name}` });
