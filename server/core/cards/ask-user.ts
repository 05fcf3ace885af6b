import * as z from "zod";
import type { Tool, ToolResult } from "../../../shared/agents/tool.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { Conversations } from "../conversations/conversations.ts";
import type { Cards } from "./cards.ts";
import { questionsSchema } from "./question-schema.ts";
import { answersAsText, type Outcome } from "./requests.ts";

const LONGEST_WAIT_SECONDS = 24 * 3600;

const inputSchema = z
  .object({
    questions: questionsSchema.max(limits.questionsPerCall).optional(),
    wait_seconds: z
      .number()
      .min(0)
      .max(LONGEST_WAIT_SECONDS)
      .optional()
      .describe("Only if your client cuts long calls: return an ask_id after this long"),
    ask_id: z.string().optional().describe("Go on waiting for an earlier call, in place of questions"),
  })
  .refine((input) => input.questions || input.ask_id, "give questions, or the ask_id of an earlier call");
type Input = z.infer<typeof inputSchema>;

interface AskUserOptions {
  cards: Cards;
  conversations: Pick<Conversations, "raiseCard" | "withdrawCard">;
}

export function createAskUser({ cards, conversations }: AskUserOptions): Tool<Input> {
  /** Undefined for an id that is not this conversation's. */
  function ownRequest(input: Input, call: { callId: string; conversationId: string }): string | undefined {
    const request = cards.request(input.ask_id || deriveId(call.callId, "ask"));
    const isOwn = request?.conversationId === call.conversationId && request.body.kind === "question";
    return isOwn ? request.id : undefined;
  }

  return {
    name: "ask_user",
    description:
      "Ask the owner and wait for the answer. They get a card on their phone and answer with one tap, " +
      "so use this instead of guessing or ending your turn with a question. Offer short options where you " +
      "can; they can always type their own words. Several questions are shown one after another.",
    input: inputSchema,

    async run(input, call) {
      const { callId, conversationId } = call;
      if (input.questions && !input.ask_id && !ownRequest(input, call)) {
        const polled = input.wait_seconds !== undefined;
        const body = { kind: "question" as const, questions: input.questions, polled };
        conversations.raiseCard({ id: deriveId(callId, "ask"), conversationId, route: "call", body });
      }
      const askId = ownRequest(input, call);
      if (!askId)
        throw new Refusal("not_found", "No question of yours has that ask_id. Ask again with questions.");

      const endings = [call.signal];
      if (input.wait_seconds !== undefined) {
        const remaining = call.startedAt + input.wait_seconds * 1000 - Date.now();
        endings.push(AbortSignal.timeout(Math.max(0, Math.ceil(remaining))));
      }
      const outcome = await cards.outcome(askId, AbortSignal.any(endings));
      if (outcome) return resultOf(outcome);
      call.signal.throwIfAborted();
      return {
        text: `No answer yet. The card stays open: call again with {"ask_id": "${askId}"} to go on waiting.`,
        structured: { waiting: true, ask_id: askId },
      };
    },

    onCancelled(input, call) {
      const askId = ownRequest(input, call);
      if (askId) conversations.withdrawCard(askId);
    },

    isVoid: (input, call) => cards.request(ownRequest(input, call) ?? "")?.outcome?.kind === "closed",

    onDelivered(input, call, result) {
      const askId = ownRequest(input, call);
      if (askId && result.structured?.answers) cards.delivered(askId);
    },
  };
}

function resultOf(outcome: Outcome): ToolResult {
  if (outcome.kind !== "answers") {
    const reason = outcome.kind === "closed" ? outcome.reason : "";
    return {
      text: `The card was closed without an answer. ${reason} Do not ask again unless the owner writes to you.`,
      structured: { closed: true, reason },
      isError: true,
    };
  }
  const answers = outcome.answers.map(({ question, answer, values, declined }) => ({
    question,
    answer,
    values,
    declined,
  }));
  return { text: answersAsText(outcome.answers), structured: { answers, timedOut: outcome.timedOut } };
}
