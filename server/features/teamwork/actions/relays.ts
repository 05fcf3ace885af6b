import * as z from "zod";
import type { PlanWindow } from "../../../../shared/agents/agent.ts";
import { modes } from "../../../../shared/conversations/modes.ts";
import { count } from "../../../../shared/text/count.ts";
import { VERSION } from "../../../platform/config/version.ts";
import { THIS_RELAY } from "../../peers/peer-table.ts";
import { query } from "../action.ts";
import { CALLS_A_MINUTE, HOP_LIMIT, WRITES_A_MINUTE } from "../gates.ts";
import { MOST_RUNNING } from "./prompting.ts";

export const listRelays = query({
  input: z.object({}),
  level: "read",
  relay: "ignored",
  worksWhenDisabled: true,
  async run({ peers, gateState, config, origin }, _input, { sender }) {
    const { agentSessions, teamwork } = config.current();
    const own = {
      name: THIS_RELAY,
      self: true,
      url: origin(),
      online: true,
      version: VERSION,
      permission: agentSessions ? "full" : "none",
      unlocked: agentSessions,
    };
    const others = await Promise.all(
      peers.table.reachable().map(async (peer) => {
        const { online, version, level } = await peers.check(peer);
        const unlocked = gateState.unlockedBy(sender.conversationId, peer.id) !== undefined;
        return { name: peer.name, url: peer.url, online, version, permission: level, unlocked };
      }),
    );
    return {
      summary: `This relay is ${peers.identity().name}, with ${count(others.length, "paired relay")}. Your session is ${sender.conversationId}.`,
      relays: [own, ...others],
      limits: {
        hops: HOP_LIMIT,
        callsPerMinute: CALLS_A_MINUTE,
        writesPerMinute: WRITES_A_MINUTE,
        runningSessions: MOST_RUNNING,
        loopGuard: teamwork.loopGuard,
        maxWaitSeconds: teamwork.maxWaitSeconds,
      },
    };
  },
});

export const relayInfo = query({
  hint: "providers, models, folders, groups",
  input: z.object({}),
  level: "read",
  async run({ providers, conversations }) {
    const { read } = conversations;
    const ready = (await providers.statuses()).filter(({ state }) => state === "ready");
    return {
      summary: `${count(ready.length, "provider")} ready. Models are known once a provider has run.`,
      version: VERSION,
      platform: process.platform,
      providers: ready.map(({ id }) => {
        const { models, efforts } = read.providerFacts(id);
        return { id, models: models?.map((model) => model.id), efforts: efforts?.map((effort) => effort.id) };
      }),
      workspaces: read.recentFolders(),
      modes,
      groups: read.groups(),
    };
  },
});

export const usage = query({
  hint: "what is left of each plan",
  input: z.object({}),
  level: "read",
  run({ conversations }) {
    const used = conversations.read.usage();
    return {
      summary: "As each provider last reported it. What is missing was never reported, which is not zero.",
      providers: used.map(({ provider, windows, reportedAt, costs, pausedUntil }) => ({
        provider,
        status: pausedUntil ? "paused" : windows ? "ok" : "unknown",
        meters: (windows ?? []).map(meterOf),
        reportedAt,
        costs,
        pausedUntil,
      })),
    };
  },
});

function meterOf({ label, used: utilization, resetsAt }: PlanWindow): object {
  const meter = { label, unit: "percent", allowance: 100, resetAt: resetsAt };
  if (utilization === undefined) return meter;
  const used = Math.round(utilization * 100);
  return { ...meter, used, remaining: Math.max(0, 100 - used), utilization };
}
