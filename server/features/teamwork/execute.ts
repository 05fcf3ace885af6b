// Executes an action on the relay that the call names, after checking that the caller may do so here.
import { isFreer } from "../../../shared/conversations/modes.ts";
import type { Level } from "../../../shared/features/peers.ts";
import { deriveId, runOnce } from "../../platform/store/commands.ts";
import type { PeerRow } from "../peers/peer-table.ts";
import type { ActionContext, ActionInput, RelayAction } from "./action.ts";
import type { TeamworkDeps } from "./deps.ts";
import { Failure } from "./failure.ts";
import { checkAccess } from "./gates.ts";
import { readInput } from "./input.ts";
import { withoutTokens } from "./masking.ts";
import type { ActionRequest, Result, Target } from "./wire.ts";

export interface IncomingRequest {
  request: ActionRequest;
  /** Left out when the sender is on this relay. */
  peer?: PeerRow;
  signal: AbortSignal;
}

/**
 * The actions' schemas cost memory and start time, so they are loaded at first use. The MCP endpoint lists its
 * tools synchronously, which rules out `import()`.
 */
export function loadActions(): Record<string, RelayAction> {
  const catalog: typeof import("./actions/catalog.ts") = require("./actions/catalog.ts");
  return catalog.actions;
}

export function actionNamed(name: string): RelayAction {
  const actions = loadActions();
  const found = Object.hasOwn(actions, name) && actions[name];
  if (found) return found;
  throw new Failure("INVALID_INPUT", `action: expected one of ${Object.keys(actions).join(", ")}.`);
}

export function levelOf(action: RelayAction, isOnOwnSession: boolean): Level {
  return action.freeOnOwnSession && isOnOwnSession ? "read" : action.level;
}

/** The id of whatever a call makes. Both relays can derive it, so a caller that gets no answer can still `wait` for it. */
export function idForCall(senderRelayId: string, callId: string): string {
  return deriveId(senderRelayId, callId);
}

export function inspectAction(deps: TeamworkDeps, incoming: IncomingRequest): Target | undefined {
  const { action, input, context } = authorize(deps, incoming);
  return action.inspect?.(deps, input, context);
}

export async function runAction(deps: TeamworkDeps, incoming: IncomingRequest): Promise<Result> {
  const { action, input, context } = authorize(deps, incoming);
  if (action.kind === "query") return withoutTokens(await action.run(deps, input, context));

  const { approved, action: name } = incoming.request;
  if (!approved) throw new Failure("INVALID_INPUT", `${name} must be inspected first.`);
  const command = { id: context.id, conversationId: approved.session, content: [name, input] };
  return runOnce(deps.store, command, () => {
    const target = action.inspect(deps, input, context);
    if (!isCoveredBy(target, approved)) {
      throw new Failure("BUSY", "That session's mode, folder or guard changed meanwhile. Call again.");
    }
    return withoutTokens(action.run(deps, input, context, target));
  });
}

function authorize(
  deps: TeamworkDeps,
  { request, peer, signal }: IncomingRequest,
): { action: RelayAction; input: ActionInput; context: ActionContext } {
  const { sender } = request;
  const action = actionNamed(request.action);
  if (peer && action.relay === "ignored") {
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
  const senderKey = peer ? `${peer.id}/${sender.conversationId}` : sender.conversationId;
  return { action, input, context: { id, sender, peer, senderKey, signal } };
}

function isCoveredBy(target: Target, approved: Target): boolean {
  return (
    target.session === approved.session &&
    target.loop === approved.loop &&
    !isFreer(target.mode, approved.mode) &&
    target.folders.every((folder) => approved.folders.includes(folder))
  );
}
