// The relay that acts: it decides what a caller may do here, and does it once.
import { isFreer } from "../../../shared/conversations/modes.ts";
import { deriveId, runOnce } from "../../platform/store/commands.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { ActionContext, RelayAction } from "./action.ts";
import { actionNamed, levelOf } from "./actions/catalog.ts";
import type { TeamworkDeps } from "./deps.ts";
import { Failure } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { readInput } from "./input.ts";
import type { Input } from "./parameters.ts";
import { withoutTokens } from "./text.ts";
import type { ActionRequest, Result, Target } from "./wire.ts";

export interface IncomingRequest {
  request: ActionRequest;
  /** Left out when the sender is on this relay. */
  peer?: PeerRow;
  signal: AbortSignal;
}

/** Both relays can work this out, so a caller that hears no answer still knows what to wait for. */
export function idForCall(senderRelayId: string, callId: string): string {
  return deriveId(senderRelayId, callId);
}

export function inspectAction(deps: TeamworkDeps, incoming: IncomingRequest): Target | undefined {
  const { action, input, context } = authorize(deps, incoming);
  action.verify?.(deps, input);
  return action.inspect?.(deps, input, context);
}

export async function runAction(deps: TeamworkDeps, incoming: IncomingRequest): Promise<Result> {
  const { action, input, context } = authorize(deps, incoming);
  const { change, inspect, look } = action;
  if (!change) return withoutTokens((await look?.(deps, input, context)) ?? { summary: "" });

  const { approved, action: name } = incoming.request;
  if (!approved || !inspect) throw new Failure("INVALID_INPUT", `${name} must be inspected first.`);
  const command = { id: context.id, conversationId: approved.session, content: [name, input] };
  return runOnce(deps.store, command, () => {
    const target = inspect(deps, input, context);
    if (!isCoveredBy(target, approved)) {
      throw new Failure("BUSY", "That session's mode, folder or guard changed meanwhile. Call again.");
    }
    return withoutTokens(change(deps, input, context, target));
  });
}

function authorize(
  deps: TeamworkDeps,
  { request, peer, signal }: IncomingRequest,
): { action: RelayAction; input: Input; context: ActionContext } {
  const { sender } = request;
  const action = actionNamed(request.action);
  if (peer && (action.relay === "own" || action.relay === "kept")) {
    throw new Failure("UNSUPPORTED", `${request.action} works on your own relay only. Leave out relay.`);
  }
  const { input } = readInput(request.action, action, request.input);
  const isOwn = !peer && (input.session ?? input.watcher ?? sender.conversationId) === sender.conversationId;
  const { agentSessions, teamwork } = deps.config.current();
  checkAccess({
    action: request.action,
    level: levelOf(action, isOwn),
    agentSessions,
    inbound: teamwork.inbound,
    worksWhenDisabled: isOwn && action.worksWhenDisabled === true,
    granted: peer && (peer.level ?? "read"),
  });
  const id = idForCall(peer?.id ?? deps.peers.identity().id, request.callId);
  const key = peer ? `${peer.id}/${sender.conversationId}` : sender.conversationId;
  return { action, input, context: { id, sender, peer, key, signal } };
}

function isCoveredBy(target: Target, approved: Target): boolean {
  return (
    target.session === approved.session &&
    target.loop === approved.loop &&
    !isFreer(target.mode, approved.mode) &&
    target.folders.every((folder) => approved.folders.includes(folder))
  );
}
