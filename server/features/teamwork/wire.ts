// The requests and results that pass between the caller's relay and the relay that executes an action. A peer may run
// an older version, so the keys must not change.
import * as z from "zod";
import { modes } from "../../../shared/conversations/modes.ts";

/** The longest that one `wait` request is held open, so that no proxy times it out. */
export const LONGEST_HOLD_MS = 10_000;
export const REPLY_CHARACTERS = 8000;

const id = z.string().max(200);
const path = z.string().max(4096);

/** The calling conversation. */
const senderSchema = z.object({
  conversationId: z.guid(),
  title: z.string().max(1000),
  provider: id,
  model: id.optional(),
  effort: id.optional(),
  /** The mode of its running turn, if it has one. */
  mode: z.enum(modes),
  cwd: path,
  loop: id.optional(),
  /** How many relays its work has crossed, this call included. */
  hops: z.int().min(0).max(1000),
  /** The owner's, if a device has reported it to the caller's relay. */
  timeZone: id.optional(),
});
export type Sender = z.infer<typeof senderSchema>;

/** The conversation that a call would write to, with the most authority that it has before or after the write. */
export const targetSchema = z.object({
  session: id,
  title: z.string().max(1000),
  mode: z.enum(modes),
  folders: z.array(path).min(1).max(2),
  loop: id.optional(),
  createdByCaller: z.boolean(),
});
export type Target = z.infer<typeof targetSchema>;

export const actionRequestSchema = z.object({
  callId: id,
  action: id,
  input: z.record(z.string(), z.unknown()),
  sender: senderSchema,
  /** The target as it was approved. The request fails if the target has gained authority since. */
  approved: targetSchema.optional(),
});
export type ActionRequest = z.infer<typeof actionRequestSchema>;

export const resultSchema = z.looseObject({ summary: z.string() });
export type Result = z.infer<typeof resultSchema>;

/** Sessions' titles by id, as `subscribe` returns them. */
export const titlesSchema = z.record(z.string(), z.string()).catch({});
