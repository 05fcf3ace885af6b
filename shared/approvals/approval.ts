// The one way to an approval. The agent's own permission requests, declared tools and `relay_tool` each gather their
// facts into an `ApprovalRequest` and reach a `Verdict`. A verdict of `ask` becomes a card through `approvalFor`.
import * as z from "zod";
import { type Mode, modes } from "../conversations/modes.ts";
import { subjectSchema } from "./subject.ts";

/** What would be done, for a program to judge. */
const actionSchema = z.object({
  source: z.enum(["agent", "declared_tool", "relay_tool"]),
  /** The kind of an agent's action, such as `execute`, or the name of a declared tool or a `relay_tool` action. */
  name: z.string(),
  /** The agent's own title for it, which is how an MCP tool's name arrives. */
  title: z.string().optional(),
  command: z.string().optional(),
  /** The files that it would read or change, with links resolved. Empty when they are not all known. */
  paths: z.array(z.string()).optional(),
  input: z.unknown().optional(),
  /** Left out if no rule can apply to it. */
  subject: subjectSchema.optional(),
});
export type RequestedAction = z.infer<typeof actionSchema>;

/** Leave for the rest of a conversation. Requests with the same `key` are covered by it; `covers` says so in words. */
const grantSchema = z.object({ key: z.string(), covers: z.string() });
export type GrantOffer = z.infer<typeof grantSchema>;

/** What is put to the owner. It crosses the worker's wire, and is stored as the body of a request. */
export const approvalSchema = z.object({
  kind: z.literal("approval"),
  question: z.string(),
  note: z.string().optional(),
  /** All that is being approved. */
  detail: z.string(),
  detailFormat: z.enum(["command", "diff", "text"]),
  action: actionSchema.optional(),
  /** Offered as a choice beside Allow. */
  grant: grantSchema.optional(),
  /** Stored by a plain Allow. */
  firstTimeGrants: z.array(grantSchema).optional(),
  /** Allow trusts this project. */
  trusts: z.string().optional(),
  /** The modes that settle it with no card, for when the mode changes while it waits. */
  settledIn: z.partialRecord(z.enum(modes), z.enum(["allow", "deny"])).optional(),
  /** The agent's sandbox would work here, and would have run this unasked. */
  offersSandbox: z.boolean().optional(),
});
export type Approval = z.infer<typeof approvalSchema>;

export type ApprovalRequest = Pick<Approval, "question" | "detail" | "detailFormat"> & {
  action: RequestedAction;
};

/** One cause for asking the owner. */
export interface Reason {
  /** For the card. */
  why?: string;
  /** Once this is stored, the reason no longer counts. */
  grant?: GrantOffer;
  /** A plain Allow stores the grant. Otherwise the owner is offered it as a choice. */
  isFirstTime?: boolean;
}

export type Verdict =
  | { decision: "allow" }
  /** `message` is for the model. */
  | { decision: "deny"; message: string }
  | { decision: "ask"; reasons: Reason[] };

export function askIfAny(reasons: Reason[]): Verdict {
  return reasons.length > 0 ? { decision: "ask", reasons } : { decision: "allow" };
}

export function settledIn(verdictIn: (mode: Mode) => Verdict): Approval["settledIn"] {
  const decisions = modes.map((mode) => [mode, verdictIn(mode).decision]);
  return Object.fromEntries(decisions.filter(([, decision]) => decision !== "ask"));
}

export function approvalFor(request: ApprovalRequest, reasons: Reason[]): Approval {
  const firstTimeGrants = reasons.flatMap(({ grant, isFirstTime }) => (isFirstTime && grant ? grant : []));
  const [sole, ...others] = reasons.filter(({ isFirstTime }) => !isFirstTime);
  return {
    kind: "approval",
    ...request,
    note: reasons.flatMap(({ why }) => why ?? []).join(" ") || undefined,
    // With several reasons, one grant would not spare the owner the next card, so none is offered.
    grant: others.length === 0 ? sole?.grant : undefined,
    firstTimeGrants: firstTimeGrants.length > 0 ? firstTimeGrants : undefined,
  };
}
