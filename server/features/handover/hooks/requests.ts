// In a hook's process: reads what a terminal program asks as one of Beckon's requests, and words the answer for it.
import { statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { approvalFor } from "../../../../shared/approvals/approval.ts";
import type { AgentAction } from "../../../agents/providers/driver.ts";
import { excerptDiff, unifiedDiff } from "../../../agents/providers/unified-diff.ts";
import { reasonFor, requestFor } from "../../../agents/worker/approval.ts";
import type { Outcome } from "../../../core/cards/requests.ts";
import { argumentsOf } from "../../../platform/processes/process-table.ts";
import { describeCall } from "../history-lines.ts";
import type { HookInput } from "./beckon-hook.ts";
import type { Ask, Note } from "./letters.ts";
import { readIfThere } from "./mailbox.ts";

const COMPARED_BYTES = 2_000_000;

const questionsSchema = z.array(
  z.object({
    question: z.string(),
    options: z
      .array(
        z.object({ label: z.string(), description: z.string().optional(), preview: z.string().optional() }),
      )
      .optional(),
    multiSelect: z.boolean().default(false),
  }),
);

/** Undefined for what must be left to the terminal. */
export async function requestOf(note: Note, input: HookInput): Promise<Ask["request"] | undefined> {
  const tool = input.tool_name ?? input.toolName ?? "";
  const given = input.tool_input ?? input.toolInput ?? {};
  if (tool === "AskUserQuestion")
    return { kind: "question", questions: questionsSchema.parse(given.questions) };
  if (tool === "ExitPlanMode")
    return { kind: "plan", plan: String(given.plan || "Claude wants to leave plan mode. It wrote no plan.") };

  const action = actionOf(note, tool, given);
  if (note.agent === "copilot" && (await isForCopilotsOwnRules(note, action))) return undefined;
  // The terminal's own settings decide what is asked. So this has no subject for Beckon's rules, and offers no grant.
  const { why } = reasonFor(action, action.paths);
  return approvalFor(requestFor(action, action.paths), [{ why }]);
}

function actionOf({ agent }: Note, tool: string, given: Record<string, unknown>): AgentAction {
  const { title, action: kind } = describeCall(tool, given);
  const { command, description, file_path: path, ...rest } = given;
  const paths = typeof path === "string" ? [path] : [];
  const action: AgentAction = { id: "", kind, title, paths, input: given };
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(tool) ?? [];
  if (server) return { ...action, mcpTool: `${server}/${name}` };
  if (tool === "apply_patch" && typeof command === "string") return { ...action, diff: command, input: rest };
  if (kind === "execute" && typeof command === "string") {
    const purpose = typeof description === "string" ? description : undefined;
    return {
      ...action,
      command,
      purpose,
      input: rest,
      leaves: rest.dangerouslyDisableSandbox ? "sandbox" : undefined,
    };
  }
  if (typeof path !== "string" || kind !== "edit") return action;
  const { diff, content, old_string: before, new_string: after, replace_all, ...others } = rest;
  if (agent === "copilot" && typeof diff === "string")
    return { ...action, diff: diff.trimStart(), input: others };
  if (typeof content === "string")
    return { ...action, diff: unifiedDiff(path, presentText(path), content), input: others };
  if (typeof before !== "string" || typeof after !== "string") return action;
  const text = presentText(path);
  if (!before || !text?.includes(before))
    return { ...action, diff: excerptDiff(path, before, after), input: { ...others, replace_all } };
  const edited = text[replace_all ? "replaceAll" : "replace"](before, () => after);
  return { ...action, diff: unifiedDiff(path, text, edited), input: others };
}

function presentText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  return stats.isFile() && stats.size <= COMPARED_BYTES ? readIfThere(path) : "(too large to compare)\n";
}

/**
 * Copilot runs its hook before its own rules, even for `ls`, and a hook's yes overrides a deny. So it is left to decide
 * about a command that only looks, and about everything if it denies anything or allows it all.
 */
async function isForCopilotsOwnRules({ program, folder, cwd }: Note, action: AgentAction): Promise<boolean> {
  const hasOwnWay = argumentsOf(program.pid).some((each) =>
    /^--(deny-|yolo$|allow-all(-tools)?$)/.test(each),
  );
  const settings = ["config.json", "settings.json"].map((name) => readIfThere(join(folder, name)));
  if (hasOwnWay || settings.some((text) => /"den(y|ied)\w*"\s*:\s*\[\s*"/.test(text ?? ""))) return true;
  if (action.command === undefined) return false;
  const { subjectOf } = await import("../../../agents/worker/subject.ts");
  const { isReadOnly } = await import("../../../agents/shell/read-only-commands.ts");
  const subject = subjectOf(action, cwd);
  return isReadOnly(subject) && !subject.parts.some(({ needsExactRule }) => needsExactRule);
}

/** All three agents take a decision in the same form. */
export function decisionOf(outcome: Outcome, { tool_input: given }: HookInput): object {
  const deny = (message: string): object => ({ behavior: "deny", message });
  if (outcome.kind === "allowed") return { behavior: "allow" };
  if (outcome.kind === "answers") {
    // A card trims its question, and Claude finds an answer by the question as it wrote it.
    const asked = questionsSchema.parse(given?.questions);
    const answers = asked.map(({ question }, index) => [question, outcome.answers[index]?.answer]);
    return { behavior: "allow", updatedInput: { ...given, answers: Object.fromEntries(answers) } };
  }
  if (outcome.kind !== "decision")
    return deny(`The owner did not allow it.${outcome.reason ? ` Reason: ${outcome.reason}` : ""}`);
  const words = outcome.feedback ? ` The owner says:\n\n${outcome.feedback}` : "";
  if (outcome.effect === "revise") return deny(`Revise the plan, and make no changes yet.${words}`);
  // A hook can interrupt the turn, but Claude's history then does not say whose answer that was.
  if (outcome.effect === "stop")
    return deny(`The owner stopped this plan. End your turn, and wait for them.${words}`);
  const updatedPermissions = [{ type: "setMode", mode: "acceptEdits", destination: "session" }];
  return { behavior: "allow", updatedInput: given, updatedPermissions };
}
