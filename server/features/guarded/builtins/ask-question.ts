import * as z from "zod";
import type { Tool } from "../../../../shared/agents/tool.ts";
import { limits } from "../../../../shared/http/limits.ts";
import { parseInput } from "../../../platform/http/input.ts";

const input = z.strictObject({
  question: z.string().trim().min(1).max(limits.questionCharacters),
  options: z
    .array(z.string().trim().min(1).max(limits.labelCharacters))
    .max(limits.choicesPerCard)
    .refine((labels) => new Set(labels).size === labels.length, "labels must differ")
    .optional()
    .describe("Short answers to tap. The owner can always type another"),
  note: z.string().max(limits.questionCharacters).optional().describe("Why you ask, in a sentence"),
});
type Input = z.infer<typeof input>;

/** The `askQuestion` tool: a simpler input for `ask_user`, to which it passes a single question. */
export function askQuestion(askUser: Tool): Omit<Tool<Input>, "name" | "description"> {
  const translate = (question: Input): unknown => parseInput(askUser.input, { questions: [question] });
  return {
    input,
    run: (question, context) => askUser.run(translate(question), context),
    onCancelled: (question, call) => askUser.onCancelled?.(translate(question), call),
    onDelivered: (question, call, result) => askUser.onDelivered?.(translate(question), call, result),
  };
}
