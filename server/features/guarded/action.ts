import type * as z from "zod";
import type { Approval } from "../../../shared/agents/agent.ts";
import type { Enforcement, SandboxStatus, Touch } from "../../../shared/features/guarded.ts";
import type { CallContext } from "./call-context.ts";
import type { FileChange } from "./changes.ts";

export interface ActionResult {
  text: string;
  isError?: boolean;
  /** It was denied, or its outcome is unknown. */
  wasNotRun?: boolean;
  /** A command's output, whose end matters as much as its start. */
  keepEnd?: boolean;
  /** What a command did to a copy of the project. It is approved and applied as a second action. */
  changes?: FileChange[];
}

/** One thing that a call would do, worked out but not yet done. */
export interface ToolAction extends Pick<Approval, "question" | "detail" | "detailFormat"> {
  touches: Touch[];
  enforcement: Enforcement;
  /** One line, for the log. */
  summary: string;
  /** What else an approval is tied to, beside what the card shows. */
  binding?: unknown;
  /** It changes nothing, so a call that a restart cut off may simply run again. */
  repeatable?: boolean;
  run(): Promise<ActionResult>;
}

/** A tool that Beckon implements. `prepare` has no effects: it runs before the card, and again after it. */
export interface Builtin<Input = unknown> {
  input: z.ZodType<Input>;
  prepare(input: Input, context: CallContext): Promise<ToolAction>;
}

export function builtin<Input>(input: z.ZodType<Input>, prepare: Builtin<Input>["prepare"]): Builtin {
  return { input, prepare };
}

/** An action that only looks, and that Beckon carries out itself. */
export function readOnlyAction(what: string, touches: Touch[], run: ToolAction["run"]): ToolAction {
  const card = { question: `${what}?`, detail: what, detailFormat: "text" } as const;
  return { ...card, summary: what, touches, enforcement: "enforced", repeatable: true, run };
}

export function enforcementIn({ works }: SandboxStatus): Enforcement {
  return works ? "enforced" : "declared";
}
