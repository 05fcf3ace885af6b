// A request is what an agent waits on; it shows as one card, or as one card for each of its questions.

import type { AgentRequest, Question, QuestionAnswer, RequestOutcome } from "../../../shared/agents/agent.ts";
import type { Approval } from "../../../shared/approvals/approval.ts";
import {
  allows,
  type Card,
  type Choice,
  chosenEffect,
  type PlanEffect,
  TIMEOUT_LINE,
} from "../../../shared/cards/cards.ts";

export interface Ask {
  kind: "ask";
  question: Question;
  urgent: boolean;
  /** Who may withdraw it. */
  asker: string;
}

export interface PlanRequest {
  kind: "plan";
  plan: string;
  /** The transcript item that holds it. A card from before database format 12 has none. */
  itemId?: string;
  /** In place of the usual ones. */
  choices?: Choice[];
}

/** With `polled`, the tool call has returned, and the agent calls again later to fetch the answer. */
export type RequestBody = (AgentRequest & { polled?: boolean }) | Ask | PlanRequest;
export type Outcome = RequestOutcome | { kind: "decision"; effect: PlanEffect; feedback?: string };

/** How the outcome reaches the agent. See conversations/answer-delivery.ts. */
export type RequestRoute = "worker" | "call" | "prompt" | "terminal" | "event";

export interface CardRequest {
  id: string;
  conversationId: string;
  turnId?: string;
  route: RequestRoute;
  body: RequestBody;
}

export type CardFace = Pick<
  Card,
  | "kind"
  | "question"
  | "note"
  | "detail"
  | "detailFormat"
  | "choices"
  | "multiSelect"
  | "canSelectSeveral"
  | "form"
  | "step"
  | "urgent"
>;

const ONE_CHOICE = { multiSelect: false, canSelectSeveral: false };

const PLAN_CHOICES: Choice[] = [
  { label: "Implement", description: "In agent mode: commands still ask", effect: "implement" },
  { label: "Implement on autopilot", description: "Nothing asks for approval", effect: "autopilot" },
  { label: "Revise", description: "Send your feedback for a new plan", effect: "revise" },
  { label: "Stop", effect: "stop" },
];

/** The cards of a request, in the order that they are shown. */
export function facesOf(body: RequestBody): CardFace[] {
  switch (body.kind) {
    case "question":
      return body.questions.map((question, index, all) => ({
        ...questionFace(question),
        step: all.length > 1 ? { number: index + 1, of: all.length } : undefined,
      }));
    case "ask":
      return [{ ...questionFace(body.question), urgent: body.urgent }];
    case "approval":
      return [approvalFace(body)];
    case "plan":
      return [
        {
          kind: "plan",
          question: "Plan ready",
          detail: body.plan,
          detailFormat: "markdown",
          choices: body.choices ?? PLAN_CHOICES,
          ...ONE_CHOICE,
        },
      ];
  }
}

function questionFace({ question, note, options = [], multiSelect, form }: Question): CardFace {
  const saysSeveral = /select\s+all\s+that\s+apply/i.test(question);
  return {
    kind: "question",
    question,
    note,
    choices: options,
    multiSelect: options.length > 0 && (multiSelect ?? saysSeveral),
    canSelectSeveral: multiSelect === undefined && options.length >= 2,
    form,
  };
}

function approvalFace({ question, note, detail, detailFormat, grant }: Approval): CardFace {
  const choices: Choice[] = [{ label: "Allow", effect: "allow" }];
  if (grant) {
    choices.push({
      label: "Allow for this conversation",
      description: `Covers ${grant.covers}`,
      effect: "allow_conversation",
    });
  }
  choices.push({ label: "Deny", effect: "deny" });
  return { kind: "approval", question, note, detail, detailFormat, choices, ...ONE_CHOICE };
}

/** The outcome once the last card is answered. */
export function answeredOutcome(face: CardFace, answers: QuestionAnswer[]): Outcome {
  if (face.kind === "question") return { kind: "answers", answers, timedOut: false };
  const [answer] = answers;
  const effect = chosenEffect(face, answer) ?? "deny";
  if (allows(effect)) return { kind: "allowed", note: answer?.text };
  if (effect === "deny") return { kind: "denied", reason: answer?.text };
  return { kind: "decision", effect, feedback: answer?.text };
}

/** When a card expires, the earlier answers are kept and the later questions are skipped. */
export function expiredOutcome(face: CardFace, earlier: QuestionAnswer[]): Outcome {
  if (face.kind === "approval") return { kind: "denied", expired: true };
  if (face.kind === "plan") return { kind: "closed", reason: TIMEOUT_LINE };
  const timeout: QuestionAnswer = { question: face.question, answer: TIMEOUT_LINE, choices: [] };
  return { kind: "answers", answers: [...earlier, timeout], timedOut: true };
}

/** Answers as text for a model. */
export function answersAsText(answers: QuestionAnswer[]): string {
  return answers.map(({ question, answer }) => `Question: ${question}\nAnswer: ${answer}`).join("\n\n");
}
