import type { QuestionAnswer } from "../../../shared/agents/agent.ts";
import { tidyPattern } from "../../../shared/approvals/patterns.ts";
import { type Answer, type Choice, joinAnswer, ruleLabel } from "../../../shared/cards/cards.ts";
import { readForm } from "../../../shared/cards/form-values.ts";
import type { FormSchema } from "../../../shared/cards/forms.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import type { CardFace } from "./requests.ts";

/** Validates an answer against its card, and returns it as the agent will get it. */
export function readAnswer(card: CardFace, answer: Answer): QuestionAnswer {
  if (
    answer.rule !== undefined &&
    findChoice(card.choices, answer.choices?.[0] ?? "").effect !== "allow_project"
  )
    throw misfit('Send "rule" only with the choice whose effect is allow_project.');
  if (answer.decline) return readDecline(card, answer);
  if (card.form) return readFormAnswer(card.question, card.form, answer);

  const picked = new Set((answer.choices ?? []).map((label) => findChoice(card.choices, label)));
  const text = answer.text?.trim() || undefined;
  if (picked.size > 1 && !card.multiSelect && !card.canSelectSeveral) {
    throw misfit("This card takes one choice, not several.");
  }
  if (card.kind === "question") {
    if (picked.size === 0 && !text) throw misfit("The answer is empty. Pick a choice or type a reply.");
  } else {
    const [choice] = picked;
    if (!choice) throw misfit(`Text alone does not settle this card. Pick one of: ${listOf(card.choices)}.`);
    if (choice.effect === "revise" && !text) throw misfit("Say what should change, then pick Revise.");
  }

  const choices = card.choices.filter((choice) => picked.has(choice)).map((choice) => choice.label);
  const read = { question: card.question, answer: joinAnswer(card.choices, choices, text), choices, text };
  const [{ effect, rule: offered = "", projectName = "" } = {}] = picked;
  if (effect !== "allow_project") return read;
  const rule = readRule(answer.rule ?? offered);
  return { ...read, rule, answer: [ruleLabel(rule, projectName), text].filter(Boolean).join(", ") };
}

function readRule(typed: string): string {
  const lines = typed.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (lines.length === 0) throw misfit('The rule is empty. Type one, such as "bun test *", or pick Allow.');
  return lines.map(tidyPattern).join("\n");
}

function readDecline({ question, form }: CardFace, { choices, text, values }: Answer): QuestionAnswer {
  if (!form) throw misfit("Only a form can be declined. Pick a choice or type a reply.");
  if (choices?.length || values) throw misfit('Send "decline" with no choices or values.');
  const reason = text?.trim() || undefined;
  const answer = reason ? `Declined to answer: ${reason}` : "Declined to answer";
  return { question, answer, choices: [], text: reason, declined: true };
}

function readFormAnswer(question: string, form: FormSchema, answer: Answer): QuestionAnswer {
  if (answer.choices?.length || answer.text?.trim()) {
    throw misfit(
      'This card is a form. Send its fields as "values", with no choices or text, or send "decline": true.',
    );
  }
  const { values, problems } = readForm(form, answer.values ?? {});
  if (problems.length > 0) {
    throw new Refusal("invalid_answer", problems.map((problem) => problem.message).join("; "), { problems });
  }
  return { question, answer: JSON.stringify(values), choices: [], values };
}

function findChoice(choices: Choice[], label: string): Choice {
  const loosely = (text: string): string => text.trim().normalize().toLowerCase();
  const choice =
    choices.find((each) => each.label === label) ??
    choices.find((each) => loosely(each.label) === loosely(label));
  if (choice) return choice;
  if (label.startsWith("Always allow ") && !choices.some(({ effect }) => effect === "allow_project"))
    throw misfit("This card offers no rule now, as the mode or the rules have changed. Allow it or deny it.");
  const remedy = choices.length > 0 ? `Pick one of: ${listOf(choices)}.` : 'It has none: send "text".';
  throw misfit(`"${label}" is not a choice on this card. ${remedy}`);
}

function listOf(choices: Choice[]): string {
  return choices.map((choice) => choice.label).join(", ");
}

function misfit(message: string): Refusal {
  return new Refusal("invalid_answer", message);
}
