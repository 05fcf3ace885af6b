import * as z from "zod";
import type { NewConversation, TurnSettings } from "../../../../shared/conversations/commands.ts";
import type { Conversation } from "../../../../shared/conversations/conversations.ts";
import type { Origin } from "../../../../shared/conversations/message.ts";
import { isFreer, type Mode } from "../../../../shared/conversations/modes.ts";
import { type ActionContext, mutation, query } from "../action.ts";
import type { TeamworkDeps } from "../deps.ts";
import { Failure } from "../failure.ts";
import { awaitOutcome, pollOutcome, readOutcome } from "../outcome.ts";
import { findPromptable, findSession, settingsOf, stateOf, targetOf } from "../sessions.ts";
import type { Result, Target } from "../wire.ts";
import { agentSettings, clamped, flag, id, oneOf, sessionSettings, text } from "./fields.ts";
import { checkCwd, checkGroup, checkModel, checkProvider } from "./settings.ts";

export const MOST_RUNNING = 4;

/** These run the same agent on the same history, and differ only in who pays. */
const CLAUDE_BILLING = ["claude", "claude-api"];

const promptText = text(100_000);
const waitSeconds = clamped(0, 3600).describe("Default 120; 0 returns at once").optional();

export const wait = query({
  input: z.object({ session: id, message_id: id, wait_seconds: waitSeconds }),
  level: "read",
  run: (deps, { session, message_id, wait_seconds = 0 }, { signal }) =>
    pollOutcome(deps, session, message_id, wait_seconds, signal),
  // `awaitOutcome` makes the requests itself, because it must repeat them until the deadline.
  aroundRun: (deps, { session, message_id, wait_seconds }, call) =>
    awaitOutcome(deps, call, wait_seconds, { summary: "", session, message_id }),
});

export const send = mutation({
  hint: "prompts a session and waits for its reply",
  input: z.object({
    session: id,
    text: promptText,
    wait_seconds: waitSeconds,
    ...agentSettings,
    if_busy: oneOf(["queue", "fail"]).optional(),
    provider: id.optional(),
  }),
  level: "prompt",
  sendsPrompt: true,
  inspect(deps, input, context) {
    const row = findPromptable(deps, input.session);
    const isBusy = stateOf(deps, row.id) === "running_turn";
    const switchesBilling = input.provider !== undefined && input.provider !== row.provider;
    const raisesMode = input.mode !== undefined && isFreer(input.mode, row.mode);
    if ((switchesBilling || raisesMode) && context.peer && context.peer.level !== "full") {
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
    if (switchesBilling) checkProvider(deps, input.provider ?? "");
    checkModel(deps, row.provider, input);
    return targetOf(deps, row, context, { mode: input.mode });
  },
  run(deps, input, context, target) {
    const row = findSession(deps, input.session);
    const settings = { mode: input.mode, ...checkModel(deps, row.provider, input) };
    if (input.provider) deps.conversations.change(row.id, { provider: input.provider });
    return prompt(deps, row, input.text, settings, context, target);
  },
  aroundRun: async (deps, input, call) => awaitOutcome(deps, call, input.wait_seconds, await call.run()),
});

const createInput = z.strictObject({
  text: promptText,
  wait_seconds: waitSeconds,
  provider: id.optional(),
  ...sessionSettings,
  repo: text(300).describe("claude-cloud only").optional(),
  worktree: flag.describe("On a new branch, without uncommitted changes").optional(),
  base: text(250).optional(),
  branch: text(300).optional(),
});
type CreateInput = z.infer<typeof createInput>;

export const createSession = mutation({
  hint: "what is left out is copied from yours",
  input: createInput,
  level: "full",
  sendsPrompt: true,
  inspect(deps, input, context) {
    const { id, title = "", mode, cwd, loop } = planSession(deps, input, context);
    const started = deps.conversations.read.records({ creator: context.senderKey });
    if (started.filter((row) => stateOf(deps, row.id) === "running_turn").length >= MOST_RUNNING) {
      throw new Failure(
        "SESSION_LIMIT",
        `${MOST_RUNNING} sessions that you started are working. Wait for one, or stop it.`,
      );
    }
    return { session: id, title, mode, folders: [cwd], loop, createdByCaller: true };
  },
  run(deps, input, context, target) {
    const plan = planSession(deps, input, context);
    deps.conversations.create({ ...plan, creator: context.senderKey });
    const row = findSession(deps, plan.id);
    return { ...prompt(deps, row, input.text, {}, context, target), settings: settingsOf(row) };
  },
  aroundRun: async (deps, input, call) => awaitOutcome(deps, call, input.wait_seconds, await call.run()),
});

function planSession(
  deps: TeamworkDeps,
  input: CreateInput,
  context: ActionContext,
): NewConversation & { mode: Mode; group?: string } {
  const { sender, peer } = context;
  const { providers, conversations } = deps;
  const provider = checkProvider(
    deps,
    input.provider ?? (providers.has(sender.provider) ? sender.provider : "claude"),
  );
  const known = conversations.read.providerFacts(provider);
  const inherit = (id: string | undefined, offered: { id: string }[] | undefined): string | undefined =>
    provider === sender.provider && (!peer || offered?.some((each) => each.id === id)) ? id : undefined;
  const { model = inherit(sender.model, known.models), effort = inherit(sender.effort, known.efforts) } =
    checkModel(deps, provider, input);
  // The new session inherits the guard. Otherwise a guarded agent could get a shell by starting a session.
  const loop = conversations.loopFor(
    sender.loop && !peer ? { provider, guarded: true, loop: sender.loop } : { provider },
  );
  return {
    id: context.id,
    provider,
    cwd: checkCwd(deps, provider, requestedCwd(deps, input, context), context),
    title: input.title,
    mode: input.mode ?? sender.mode,
    model,
    effort,
    guarded: loop === undefined ? undefined : true,
    loop,
    worktree: input.worktree && { base: input.base, branch: input.branch },
    group: input.group && checkGroup(deps, input.group),
  };
}

function requestedCwd(
  { conversations }: TeamworkDeps,
  { cwd, repo, worktree, base, branch }: CreateInput,
  { peer, sender }: ActionContext,
): string {
  if (base && !worktree) throw new Failure("INVALID_INPUT", "base: it goes with worktree.");
  if (repo) return branch ? `${repo}#${branch}` : repo;
  if (branch && !worktree)
    throw new Failure(
      "INVALID_INPUT",
      "branch: it goes with worktree, or with repo for the provider claude-cloud.",
    );
  const folder = cwd ?? (peer ? conversations.read.recentFolders()[0] : sender.cwd);
  if (folder) return folder;
  throw new Failure(
    "INVALID_INPUT",
    "cwd: required, as that relay has no recent folder. Give a whole path there.",
  );
}

function prompt(
  deps: TeamworkDeps,
  row: Conversation,
  text: string,
  settings: TurnSettings,
  context: ActionContext,
  target: Target,
): Result {
  const { id, sender, peer } = context;
  const { conversationId, title, model, hops } = sender;
  const origin: Origin = { kind: "agent", conversationId, title, relay: peer?.name, model, hops };
  deps.conversations.send(row.id, {
    id,
    text,
    delivery: "steer",
    settings,
    origin,
    ceiling: target.mode,
  });
  if (peer) deps.gateState.setUnlocked(row.id, peer.id, "peer");
  return readOutcome(deps, row.id, id);
}
