// Making and changing a schedule for the owner. All of it runs inside the caller's transaction.
import { isAbsolute } from "node:path";
import * as z from "zod";
import { modes } from "../../../shared/conversations/modes.ts";
import { type FreshConversation, scheduleLimits } from "../../../shared/features/schedules.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import type { ScheduleDeps } from "./deps.ts";
import { obstacleOf } from "./firing.ts";
import type { Schedule } from "./schedule-table.ts";
import { checkCron, nextAfter } from "./timing.ts";

const words = (most: number): z.ZodString => z.string().trim().min(1).max(most);
const name = words(250);
export const cron = words(scheduleLimits.cronCharacters);
export const timeZone = words(scheduleLimits.zoneCharacters);

export const newScheduleSchema = z.strictObject({
  id: commandId,
  text: words(scheduleLimits.textCharacters),
  cron,
  timeZone: timeZone.optional(),
  title: z.string().trim().max(scheduleLimits.titleCharacters).optional(),
  paused: z.boolean().optional(),
  conversationId: name.optional(),
  /** Null clears a field. */
  fresh: z
    .strictObject({
      provider: name.optional(),
      cwd: z.string().max(limits.pathCharacters).optional(),
      mode: z.enum(modes).optional(),
      model: name.nullish(),
      loop: name.nullish(),
      base: name.nullish(),
    })
    .optional(),
});

/** What is left out stays, in `fresh` too, so that two devices do not undo each other's changes. */
export const scheduleChangesSchema = newScheduleSchema.partial({ text: true, cron: true });
type Changes = Omit<z.infer<typeof scheduleChangesSchema>, "id">;

export function addSchedule(deps: ScheduleDeps, { id, ...wanted }: z.infer<typeof newScheduleSchema>): void {
  if (deps.table.find(id))
    throw new Refusal("id_reused", `The id ${id} belongs to another schedule. Make a new UUID.`);
  if (deps.table.all().filter(({ setter }) => !setter).length >= scheduleLimits.ofOwner)
    throw new Refusal("conflict", `You have ${scheduleLimits.ofOwner} schedules. Delete some first.`);
  if (!wanted.fresh && !wanted.conversationId)
    throw new Refusal(
      "invalid_input",
      "Say where it runs: give conversationId, or fresh with provider and cwd.",
    );
  const blank: Schedule = {
    ...{ id, text: "", title: null, conversationId: null, fresh: null, setter: null, ceiling: null, hops: 0 },
    ...{
      cron: null,
      timeZone: null,
      everyMinutes: null,
      firstAt: 0,
      nextAt: null,
      lastPrompt: null,
      unattended: 0,
    },
  };
  changeSchedule(deps, blank, { ...wanted, paused: wanted.paused ?? false });
}

export function changeSchedule(deps: ScheduleDeps, before: Schedule, changes: Changes): void {
  const { text = before.text, title = before.title, paused = before.nextAt === null } = changes;
  const after = { ...before, text, title: title || null, ...placeOf(deps, before, changes) };
  const obstacle = changes.conversationId && obstacleOf(deps, after);
  if (obstacle) throw new Refusal("conflict", obstacle);

  after.cron = changes.cron ?? before.cron;
  if (after.cron) {
    after.timeZone = changes.timeZone ?? before.timeZone ?? deps.defaultTimeZone();
    after.everyMinutes = null;
    checkCron(after.cron, after.timeZone, after.fresh !== null);
  } else if (changes.timeZone) {
    throw new Refusal("invalid_input", "Only a schedule with a cron expression has a time zone. Give both.");
  }
  const hasNewTimes = after.cron !== before.cron || after.timeZone !== before.timeZone;
  if (hasNewTimes) after.firstAt = 0;
  // The times that passed during a pause are not made up for, unless it has only one.
  if (paused) after.nextAt = null;
  else if (hasNewTimes || after.nextAt === null) after.nextAt = nextAfter(after, Date.now()) ?? Date.now();
  deps.table.save(after);
}

function placeOf(
  deps: ScheduleDeps,
  before: Schedule,
  { conversationId, fresh }: Changes,
): Partial<Pick<Schedule, "conversationId" | "fresh">> {
  if (conversationId && fresh) throw new Refusal("invalid_input", "Give conversationId or fresh, not both.");
  if (!fresh && (!conversationId || conversationId === before.conversationId)) return {};
  // The owner approved its prompts for that conversation's mode and folder.
  if (before.setter)
    throw new Refusal(
      "conflict",
      "An agent's schedule stays with its conversation. Make one of your own instead.",
    );
  if (conversationId) return { conversationId: deps.conversations.get(conversationId).id, fresh: null };
  return { conversationId: null, fresh: checkFresh(deps, { ...before.fresh, ...fresh }) };
}

function checkFresh(
  { providers, conversations, checkBase }: ScheduleDeps,
  { provider, cwd: typed, mode = "agent", model, loop, base }: NonNullable<Changes["fresh"]>,
): FreshConversation {
  if (!provider || !typed) throw new Refusal("invalid_input", "fresh needs a provider and a cwd.");
  if (!providers.has(provider))
    throw new Refusal("invalid_input", `There is no provider "${provider}". Choose another agent.`);
  const cwd = providers.resolveCwd(provider, typed, resolveFolder);
  if (isAbsolute(cwd)) {
    const remedy = "Run `git init` there and commit, or send the runs to a conversation in that folder.";
    if (!repositoryTopOf(cwd))
      throw new Refusal(
        "invalid_input",
        `Each run gets a worktree, and ${cwd} is in no git repository. ${remedy}`,
      );
    checkBase(cwd, base ?? undefined);
  }
  return {
    provider,
    cwd,
    mode,
    model: model ?? undefined,
    loop: conversations.loopFor({ provider, guarded: Boolean(loop), loop: loop ?? undefined }),
    base: base ?? undefined,
  };
}
