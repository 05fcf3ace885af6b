// What the owner may tell a conversation. The app imports only the types, so that Home loads no zod.
import * as z from "zod";
import { commandId, seenCursor } from "../http/command-fields.ts";
import { limits } from "../http/limits.ts";
import { modes } from "./modes.ts";

const title = z.string().trim().max(limits.titleCharacters);
const provider = z.string().max(200);
const path = z.string().max(limits.pathCharacters);
const name = z.string().trim().min(1).max(200).optional();
const mode = z.enum(modes).optional();
const flag = z.boolean().optional();

const settings = z.object({ mode, model: name, effort: name });
/** Left out means unchanged. */
export type TurnSettings = z.infer<typeof settings>;

const revision = z.string().trim().min(1).max(250).optional();

/** `branch` is checked out if it exists, and otherwise made from `base`. */
export const worktreeSchema = z
  .union([z.boolean(), z.strictObject({ base: revision, branch: revision })], {
    error: "expected true, or an object with a base or a branch",
  })
  .optional();

export const newConversationSchema = z.object({
  id: commandId,
  provider,
  cwd: path,
  title: title.optional(),
  guarded: flag,
  loop: name,
  worktree: worktreeSchema,
  group: title.min(1).optional(),
  ...settings.shape,
});
export type NewConversation = z.infer<typeof newConversationSchema>;

/** As much of a conversation that is about to be made as its agent needs to start. */
export const plannedConversationSchema = z.object({ provider, cwd: path, ...settings.shape });
export type PlannedConversation = z.infer<typeof plannedConversationSchema>;

export const conversationChangesSchema = z.strictObject({
  /** With one, a repeat of the request changes nothing. */
  id: commandId.optional(),
  /** Only between turns. */
  cwd: path.optional(),
  title: title.min(1).optional(),
  archived: flag,
  /** Null takes it out of its group. */
  group: title.min(1).nullish(),
  mayStart: flag,
  unread: flag,
  reviewed: flag,
  /** Only between turns. */
  loop: name,
  /** If another has chosen a mode since this event, `mode` may only narrow it. */
  seen: seenCursor,
  ...settings.shape,
});
export type ConversationChanges = z.infer<typeof conversationChangesSchema>;

export const newMessageSchema = z.object({
  id: commandId,
  text: z.string().default(""),
  /** The ids of uploads. With any, `text` may be empty. */
  attachments: z.array(z.string().max(100)).max(limits.attachmentsPerMessage).optional(),
  /** What to do while a turn runs. The default is `queue`. */
  delivery: z.enum(["steer", "queue"]).optional(),
  /** The mode that its sender saw. The message runs no freer, whatever the conversation's mode has become. */
  shownMode: mode,
  /** Its sender saw the queue held, and means it to go ahead alone. */
  passesHold: flag,
  /** The id of the unanswered message that this one repeats. Each can be repeated once. */
  resends: z.string().max(200).optional(),
  ...settings.shape,
});
export type NewMessage = z.infer<typeof newMessageSchema>;

export const stopRequestSchema = z.object({
  id: commandId,
  /** Only this turn is stopped, unless there is `seen`. */
  turnId: z.string().max(200).optional(),
  /** Nothing more starts until the owner says so: no queued message, and no work of the agent's own. */
  hold: flag,
  /** Also ends the agent with its background tasks and timers. */
  tasks: flag,
  /** A turn later than this event is stopped too, unless another has asked for work since. */
  seen: seenCursor,
});
export type StopRequest = z.infer<typeof stopRequestSchema>;
