// The gates of `relay_tool`, as they hold for a schedule each time that it fires.
import type { AgentRules, AgentSchedule } from "../schedules/deps.ts";
import type { TeamworkDeps } from "./deps.ts";

const LOOP_GUARD = "The loop guard holds it until you write in";

export function governSchedules({ schedules, conversations, peers, config, gateState }: TeamworkDeps): void {
  const { table } = schedules;
  const peerIdOf = (setter: string): string | undefined => /^(.*)\//.exec(setter)?.[1];

  function nameOf(setter: string): string {
    const peer = peers.table.find(peerIdOf(setter) ?? "");
    return peer ? `an agent on ${peer.name}` : `the agent of “${conversations.find(setter)?.title}”`;
  }

  function holdOf({ setter, conversationId }: AgentSchedule): string | undefined {
    const { agentSessions, teamwork } = config.current();
    const peerId = peerIdOf(setter);
    if (peerId === undefined) {
      if (!agentSessions) return "It is held while agent sessions are off.";
      const isLooping = setter !== conversationId && gateState.loopCount(setter) >= teamwork.loopGuard;
      return isLooping ? `${LOOP_GUARD} the conversation that set it.` : undefined;
    }
    if (!teamwork.inbound || (peers.table.find(peerId)?.level ?? "read") === "read")
      return "It is held while that relay may only read.";
    // The setter's own count is on its relay, so here the firings of its schedules are counted.
    const own = table.of(setter);
    const isLooping = own.reduce((sum, { unattended }) => sum + unattended, 0) >= teamwork.loopGuard;
    return isLooping ? `${LOOP_GUARD} a conversation that it prompts.` : undefined;
  }

  const fired: AgentRules["fired"] = ({ id, setter, conversationId }) => {
    const peerId = peerIdOf(setter);
    if (peerId !== undefined) table.countUnattended(id);
    else if (setter !== conversationId) gateState.countPrompt(setter);
  };

  schedules.setAgentRules({ holdOf, fired, nameOf });
  conversations.on.ownerMessage(table.resetUnattended);
  peers.onUnpairing((peer) => {
    for (const each of table.all()) if (peerIdOf(each.setter ?? "") === peer.id) schedules.end(each);
  });
}
