// What the files of the mailbox hold. The hook imports only the types.
import * as z from "zod";
import { agentRequestSchema } from "../../../../shared/agents/agent.ts";
import { HOOKED_AGENTS } from "./agents.ts";

/** It becomes a file's name and an argument of the agent's program. */
const sessionId = z.string().regex(/^\w[\w-]{0,199}$/);
const aProcess = z.object({ pid: z.int().min(2), started: z.number(), boot: z.string(), mark: z.string() });

export const noteSchema = z.object({
  agent: z.enum(HOOKED_AGENTS),
  sessionId,
  cwd: z.string(),
  /** Where the agent keeps its settings and histories. */
  folder: z.string(),
  /** The file of this session's history, and its size when the program opened it. */
  history: z.string(),
  openedAtByte: z.number(),
  program: aProcess,
  /** The program is a server, which holds the sessions of other terminals too. */
  isShared: z.boolean(),
  moment: z.enum(["starts", "works", "waits", "finishes", "fails"]),
  at: z.number(),
  /** The turn's last reply, why it failed, or what the terminal asks. */
  words: z.string().optional(),
});
export type Note = z.infer<typeof noteSchema>;

export const askSchema = z.object({
  sessionId,
  hook: aProcess,
  at: z.number(),
  request: z.union([agentRequestSchema, z.object({ kind: z.literal("plan"), plan: z.string() })]),
  /** Set if the terminal shows its own prompt too. This call in this history will say whose answer came first. */
  race: z.object({ history: z.string(), tool: z.string(), key: z.string() }).optional(),
});
export type Ask = z.infer<typeof askSchema>;
