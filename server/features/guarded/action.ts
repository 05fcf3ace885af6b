import type * as z from "zod";
import type { Approval } from "../../../shared/approvals/approval.ts";
import type { Target } from "../../../shared/approvals/subject.ts";
import type { Enforcement, SandboxStatus, Touch } from "../../../shared/features/guarded.ts";
import type { CallContext } from "./call-context.ts";
import type { FileChange } from "./changes.ts";

export interface ActionResult {
  text: string;
  isError?: boolean;
  /** It was denied, or its outcome is unknown. */
  wasNotRun?: boolean;
  /** When the text is too long, keep its end as well as its start. A command's last lines say how it went. */
  keepEnd?: boolean;
  /** What a command did to a copy of the project. It is approved and applied as a second action. */
  changes?: FileChange[];
}

/** What a call would do, worked out in advance so that the policy can rule on it and a card can show it. */
export interface ToolAction extends Pick<Approval, "question" | "detail" | "detailFormat"> {
  /** The policy's categories that it falls under, such as `readDotfiles` or `network`. */
  touches: Touch[];
  enforcement: Enforcement;
  /** One line, for the log. */
  summary: string;
  /** The command or MCP tool behind it, for the project's deny rules. */
  target?: Target;
  /**
   * Facts that the card does not show, such as a file's hash. If they change before the run, the approval is
   * void.
   */
  binding?: unknown;
  /** The action changes nothing, so it may run again if a restart interrupts it. */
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

/** An action that only reads. Beckon's own code carries it out, so its limits hold without a sandbox. */
export function readOnlyAction(what: string, touches: Touch[], run: ToolAction["run"]): ToolAction {
  const card = { question: `${what}?`, detail: what, detailFormat: "text" } as const;
  return { ...card, summary: what, touches, enforcement: "enforced", repeatable: true, run };
}

export function enforcementIn({ works }: SandboxStatus): Enforcement {
  return works ? "enforced" : "declared";
}
