import type {
  Conversation,
  NewConversation,
  TurnSettings,
} from "../../../../shared/conversations/conversations.ts";
import { isFreer, type Mode } from "../../../../shared/conversations/modes.ts";
import type { Origin } from "../../../../shared/conversations/origin.ts";
import { action, type Visit } from "../action.ts";
import { Failure } from "../failure.ts";
import { awaitOutcome, holdOutcome, readOutcome } from "../outcome.ts";
import type { Input } from "../parameters.ts";
import type { Parts } from "../parts.ts";
import { findPromptable, findSession, settingsOf, stateOf, targetOf } from "../sessions.ts";
import type { Result, Target } from "../wire.ts";
import { checkGroup, checkModel, checkPlace, checkProvider } from "./settings.ts";

export const MOST_RUNNING = 4;

/** These run the same agent on the same history, and differ only in who pays. */
const CLAUDE_BILLING = ["claude", "claude-api"];

export const wait = action({
  needs: ["session", "message_id"],
  takes: ["wait_seconds"],
  level: "read",
  look: (parts, { session, message_id, wait_seconds = 0 }, { signal }) =>
    holdOutcome(parts, session, message_id, wait_seconds, signal),
  onlyFinishes: true,
  finish: (parts, { session, message_id, wait_seconds }, call) =>
    awaitOutcome(parts, call, wait_seconds, { summary: "", session, message_id }),
});

export const send = action({
  hint: "prompts a session and waits for its reply",
  needs: ["session", "text"],
  takes: ["wait_seconds", "model", "effort", "mode", "if_busy", "provider"],
  level: "prompt",
  prompts: true,
  inspect(parts, input, visit) {
    const row = findPromptable(parts, input.session);
    const isBusy = stateOf(parts, row.id) === "running_turn";
    const switchesBilling = input.provider !== undefined && input.provider !== row.provider;
    const raisesMode = input.mode !== undefined && isFreer(input.mode, row.mode);
    if ((switchesBilling || raisesMode) && visit.peer && visit.peer.level !== "full") {
      throw new Failure(
        "FORBIDDEN",
        'A freer mode or another provider needs the level "full". Leave them out.',
      );
    }
    if (switchesBilling && ![input.provider, row.provider].every((id) => id && CLAUDE_BILLING.includes(id))) {
      throw new Failure(
        "UNSUPPORTED",
        "provider: only claude and claude-api can be swapped. Use create_session.",
      );
    }
    if (isBusy && (input.if_busy === "fail" || switchesBilling)) {
      throw new Failure(
        "BUSY",
        "That session is working. Wait for it, or send without if_busy and provider.",
      );
    }
    if (switchesBilling) checkProvider(parts, input.provider ?? "");
    checkModel(parts, row.provider, input);
    return targetOf(parts, row, visit, { mode: input.mode });
  },
  change(parts, input, visit, target) {
    const row = findSession(parts, input.session);
    const settings = { mode: input.mode, ...checkModel(parts, row.provider, input) };
    if (input.provider) parts.conversations.change(row.id, { provider: input.provider });
    return prompt(parts, row, input.text, settings, visit, target);
  },
  finish: (parts, input, call, result) => awaitOutcome(parts, call, input.wait_seconds, result),
});

export const createSession = action({
  hint: "what is left out is copied from yours",
  needs: ["text"],
  takes: ["wait_seconds", "provider", "model", "effort", "mode", "title", "group", "cwd", "repo", "branch"],
  refusesSurplus: true,
  level: "full",
  prompts: true,
  inspect(parts, input, visit) {
    const { id, title = "", mode, cwd, loop } = planSession(parts, input, visit);
    const started = parts.conversations.read.records({ creator: visit.key });
    if (started.filter((row) => stateOf(parts, row.id) === "running_turn").length >= MOST_RUNNING) {
      throw new Failure(
        "SESSION_LIMIT",
        `${MOST_RUNNING} sessions that you started are working. Wait for one, or stop it.`,
      );
    }
    return { session: id, title, mode, folders: [cwd], loop, createdByCaller: true };
  },
  change(parts, input, visit, target) {
    const plan = planSession(parts, input, visit);
    parts.conversations.create({ ...plan, creator: visit.key });
    const row = findSession(parts, plan.id);
    return { ...prompt(parts, row, input.text, {}, visit, target), settings: settingsOf(row) };
  },
  finish: (parts, input, call, result) => awaitOutcome(parts, call, input.wait_seconds, result),
});

function planSession(
  parts: Parts,
  input: Input,
  visit: Visit,
): NewConversation & { mode: Mode; group?: string } {
  const { sender, peer } = visit;
  const { providers, conversations } = parts;
  const provider = checkProvider(
    parts,
    input.provider ?? (providers.has(sender.provider) ? sender.provider : "claude"),
  );
  const known = conversations.read.providerFacts(provider);
  const inherit = (id: string | undefined, offered: { id: string }[] | undefined): string | undefined =>
    provider === sender.provider && (!peer || offered?.some((each) => each.id === id)) ? id : undefined;
  const { model = inherit(sender.model, known.models), effort = inherit(sender.effort, known.efforts) } =
    checkModel(parts, provider, input);
  // A guard is inherited, so that a guarded agent has no way to a shell through a session of its own.
  const loop = conversations.loopFor(
    sender.loop && !peer ? { provider, guarded: true, loop: sender.loop } : { provider },
  );
  return {
    id: visit.id,
    provider,
    cwd: checkPlace(parts, provider, wantedPlace(parts, input, visit), visit),
    title: input.title,
    mode: input.mode ?? sender.mode,
    model,
    effort,
    guarded: loop === undefined ? undefined : true,
    loop,
    group: input.group && checkGroup(parts, input.group),
  };
}

function wantedPlace(
  { conversations }: Parts,
  { cwd, repo, branch }: Input,
  { peer, sender }: Visit,
): string {
  if (repo) return branch ? `${repo}#${branch}` : repo;
  if (branch) throw new Failure("INVALID_INPUT", "branch: it goes with repo, for the provider claude-cloud.");
  const place = cwd ?? (peer ? conversations.read.recentFolders()[0] : sender.cwd);
  if (place) return place;
  throw new Failure(
    "INVALID_INPUT",
    "cwd: required, as that relay has no recent folder. Give a whole path there.",
  );
}

function prompt(
  parts: Parts,
  row: Conversation,
  text: string,
  settings: TurnSettings,
  visit: Visit,
  target: Target,
): Result {
  const { id, sender, peer } = visit;
  const { conversationId, title, model, hops } = sender;
  const origin: Origin = { kind: "agent", conversationId, title, relay: peer?.name, model, hops };
  parts.conversations.send(row.id, {
    id,
    text,
    delivery: "steer",
    settings,
    origin,
    ceiling: target.mode,
  });
  if (peer) parts.ledger.setUnlocked(row.id, peer.id, "peer");
  return readOutcome(parts, row.id, id);
}
