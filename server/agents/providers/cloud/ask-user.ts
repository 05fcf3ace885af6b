// `ask_user` as a custom tool, since the cloud cannot reach the relay's MCP endpoint.
import * as z from "zod";
import { limits } from "../../../../shared/http/limits.ts";
import type { DriverHost } from "../driver.ts";

const option = z.union([z.string(), z.object({ label: z.string(), description: z.string().optional() })]);
const question = z.object({
  question: z.string().min(1),
  note: z.string().optional().describe("Why you ask, in a sentence"),
  options: z.array(option).max(limits.choicesPerCard).optional(),
  multiSelect: z.boolean().optional(),
});
const inputSchema = z.object({ questions: z.array(question).min(1).max(limits.questionsPerCall) });

export const ASK_USER_TOOL = {
  type: "custom" as const,
  name: "ask_user",
  description:
    "Ask the owner and wait for the answer, in place of guessing or ending your turn with a question. " +
    "Offer short options where you can; they can always type their own words.",
  input_schema: { ...z.toJSONSchema(inputSchema) },
};

/** Asks the owner, and returns the tool result for the model. */
export async function askUser(
  input: unknown,
  host: DriverHost,
  signal: AbortSignal,
): Promise<{ text: string; isError: boolean }> {
  const { data, error } = inputSchema.safeParse(input);
  if (!data) return { text: `Call it again with valid input.\n${z.prettifyError(error)}`, isError: true };
  const questions = data.questions.map(({ options, ...rest }) => ({
    ...rest,
    options: options?.map((each) => (typeof each === "string" ? { label: each } : each)),
  }));
  const answers = await host.ask(questions, signal);
  if (!answers) return { text: "The card was closed without an answer.", isError: true };
  return { text: answers.map((each) => `${each.question}\n${each.answer}`).join("\n\n"), isError: false };
}
