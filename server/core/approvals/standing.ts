// What the owner's standing decisions make of one approval: their deny rules, then the mode, then their allow rules.
// These functions are pure.
import type { Approval } from "../../../shared/approvals/approval.ts";
import { coveringRules, findAllowance, findDenial } from "../../../shared/approvals/matching.ts";
import type { Project, Rule } from "../../../shared/approvals/projects.ts";
import { type Card, type Choice, ruleLabel, type Span } from "../../../shared/cards/cards.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";

export interface Standing {
  mode: Mode;
  project: Project;
  allowRules: Rule[];
  denyRules: Rule[];
}

/** With no rules, it was the mode that decided. */
export interface Ruling {
  decision: "allow" | "deny";
  rules: Rule[];
}

/** More than this would not be read before it is tapped. */
const MOST_SUGGESTIONS = 4;

export function denialOn(
  { action }: Approval,
  { denyRules }: Standing,
): { rule: Rule; isCertain: boolean } | undefined {
  return action?.subject && findDenial(denyRules, action.subject);
}

/** Undefined if only the owner, or a grant of theirs, can settle it. */
export function rulingOn(approval: Approval, standing: Standing): Ruling | undefined {
  const { mode, allowRules } = standing;
  const subject = approval.action?.subject;
  const denial = denialOn(approval, standing);
  if (denial?.isCertain) return { decision: "deny", rules: [denial.rule] };
  const byMode = approval.settledIn?.[mode];
  if (byMode === "deny") return { decision: "deny", rules: [] };
  if (denial) return undefined;
  if (byMode) return { decision: "allow", rules: [] };
  const rules = mode === "agent" && subject && findAllowance(allowRules, subject);
  return rules ? { decision: "allow", rules } : undefined;
}

/** Why the card is needed, where it is needed, and the choices that would spare the owner the next one. */
export function offersOn(approval: Approval, standing: Standing): Pick<Card, "note" | "marks" | "choices"> {
  const { mode, project, allowRules } = standing;
  const subject = approval.action?.subject;
  const doubt = denialOn(approval, standing);
  if (doubt) return { note: `It may run what a rule denies: ${doubt.rule.pattern}`, choices: [] };
  if (mode !== "agent" || !subject) return { choices: [] };

  const found = coveringRules(allowRules, subject);
  const uncovered = subject.parts.filter((_, index) => !found[index]);
  const { obstacles } = subject;
  const suggestions = [...new Set(uncovered.map(({ suggestion }) => suggestion))];
  const choices: Choice[] = [];
  const projectName = project.name;
  if (obstacles.length === 0 && !suggestions.includes(undefined) && suggestions.length <= MOST_SUGGESTIONS) {
    const rule = suggestions.join("\n");
    choices.push({ label: ruleLabel(rule, projectName), effect: "allow_project", rule, projectName });
  }
  if (approval.offersSandbox && project.commands === "ask") {
    const description = `From now on, commands in ${projectName} run unasked in the agent's sandbox`;
    choices.push({ label: "Allow, and use the sandbox", description, effect: "allow_sandbox", projectName });
  }
  // One with no words, such as leaving the sandbox, is in the card's question.
  const what = obstacles.every((obstacle) => obstacle.what) ? obstacles[0]?.what : undefined;
  // A request that leaves the sandbox, say, needs the owner as a whole.
  const isWhole = obstacles.some(({ span }) => !span);
  const marks = isWhole
    ? []
    : joined([...uncovered, ...obstacles].flatMap(({ span }) => (span ? [span] : [])));
  const [start, end] = marks[0] ?? [];
  const marksAll = approval.action?.command?.slice(start, end).trim() === approval.action?.command?.trim();
  return { note: what && `No rule covers ${what}.`, marks: marksAll ? undefined : marks, choices };
}

/** In order, with those that overlap made one. */
function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}
