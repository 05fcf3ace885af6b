// The relay that acts: it decides what a caller may do here, and does it once.
import { isFreer } from "../../../shared/conversations/modes.ts";
import { deriveId, runOnce } from "../../platform/store/commands.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { Action, Visit } from "./action.ts";
import { actionNamed, levelOf } from "./actions/catalog.ts";
import { Failure } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { readInput } from "./input.ts";
import type { Input } from "./parameters.ts";
import type { Parts } from "./parts.ts";
import { withoutTokens } from "./text.ts";
import type { Order, Result, Target } from "./wire.ts";

export interface Arrival {
  order: Order;
  /** Left out when the sender is on this relay. */
  peer?: PeerRow;
  signal: AbortSignal;
}

/** Both relays can work this out, so a caller that hears no answer still knows what to wait for. */
export function madeId(senderRelayId: string, callId: string): string {
  return deriveId(senderRelayId, callId);
}

export function inspectOrder(parts: Parts, arrival: Arrival): Target | undefined {
  const { action, input, visit } = admit(parts, arrival);
  action.verify?.(parts, input);
  return action.inspect?.(parts, input, visit);
}

export async function runOrder(parts: Parts, arrival: Arrival): Promise<Result> {
  const { action, input, visit } = admit(parts, arrival);
  const { change, inspect, look } = action;
  if (!change) return withoutTokens((await look?.(parts, input, visit)) ?? { summary: "" });

  const { approved, action: name } = arrival.order;
  if (!approved || !inspect) throw new Failure("INVALID_INPUT", `${name} must be inspected first.`);
  const command = { id: visit.id, conversationId: approved.session, content: [name, input] };
  return runOnce(parts.store, command, () => {
    const target = inspect(parts, input, visit);
    if (!isCoveredBy(target, approved)) {
      throw new Failure("BUSY", "That session's mode, folder or guard changed meanwhile. Call again.");
    }
    return withoutTokens(change(parts, input, visit, target));
  });
}

function admit(
  parts: Parts,
  { order, peer, signal }: Arrival,
): { action: Action; input: Input; visit: Visit } {
  const { sender } = order;
  const action = actionNamed(order.action);
  if (peer && (action.relay === "own" || action.relay === "kept")) {
    throw new Failure("UNSUPPORTED", `${order.action} works on your own relay only. Leave out relay.`);
  }
  const { input } = readInput(order.action, action, order.input);
  const isOwn = !peer && (input.session ?? input.watcher ?? sender.conversationId) === sender.conversationId;
  const { agentSessions, teamwork } = parts.config.current();
  checkAccess({
    action: order.action,
    level: levelOf(action, isOwn),
    agentSessions,
    inbound: teamwork.inbound,
    needsNoSwitch: isOwn && action.needsNoSwitch === true,
    granted: peer && (peer.level ?? "read"),
  });
  const id = madeId(peer?.id ?? parts.peers.identity().id, order.callId);
  const key = peer ? `${peer.id}/${sender.conversationId}` : sender.conversationId;
  return { action, input, visit: { id, sender, peer, key, signal } };
}

function isCoveredBy(target: Target, approved: Target): boolean {
  return (
    target.session === approved.session &&
    target.loop === approved.loop &&
    !isFreer(target.mode, approved.mode) &&
    target.folders.every((folder) => approved.folders.includes(folder))
  );
}
