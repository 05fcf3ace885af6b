// An agent's own questions arrive as ACP forms, and are turned back into questions. Other forms stay forms.
import {
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  RequestError,
} from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Question, QuestionAnswer } from "../../../../shared/agents/agent.ts";
import type { FormSchema, FormValues } from "../../../../shared/cards/forms.ts";
import type { DriverHost } from "../driver.ts";
import type { Dialect } from "./dialect.ts";

type QuestionForm = NonNullable<Dialect["questionForm"]>;

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? undefined);
/** The protocol has no place for an option's preview, so Claude sends it as an extension. */
const PREVIEW_KEY = "_claude/askUserQuestionOption";
const choiceMeta = z.object({ [PREVIEW_KEY]: z.object({ preview: optionalText }).optional() });
const choicesSchema = z.array(
  z.object({
    const: z.string(),
    title: optionalText,
    description: optionalText,
    _meta: choiceMeta.nullish(),
  }),
);
const fieldSchema = z.object({
  type: z.string(),
  title: optionalText,
  description: optionalText,
  oneOf: choicesSchema.nullish(),
  items: z.object({ anyOf: choicesSchema.optional() }).optional(),
});
type Field = z.infer<typeof fieldSchema>;

const requestSchema = z.object({
  mode: z.literal("form"),
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), z.looseObject({})).default({}),
    required: z.array(z.string()).nullish(),
  }),
});

const linkSchema = z.object({ mode: z.literal("url"), message: z.string(), url: z.string() });

export async function elicit(
  params: CreateElicitationRequest,
  style: QuestionForm | undefined,
  host: DriverHost,
  signal: AbortSignal,
): Promise<CreateElicitationResponse> {
  const link = linkSchema.safeParse(params).data;
  if (link) {
    const note = `To agree, open this address in your browser and answer Yes:\n${link.url}`;
    return { action: await confirm({ question: link.message, note }, host, signal) };
  }
  const request = requestSchema.safeParse(params).data;
  if (!request) {
    const text = `This request was declined, as no card can show it. Use the agent's terminal for it: ${params.message}`;
    host.emit({ type: "notice", level: "warning", text });
    return { action: "decline" };
  }
  const { message, requestedSchema } = request;
  const { properties, required } = requestedSchema;

  if (Object.keys(properties).length === 0) {
    const action = await confirm({ question: message }, host, signal);
    return action === "accept" ? { action, content: {} } : { action };
  }

  const fields = style && questionFields(properties, style);
  if (style && fields) {
    const questions = fields.map(([, field]) => questionOf(field, message, style));
    if (style.isAside?.(params._meta)) {
      host.askAside(questions);
      // The agent would pass any reply, even "cancel", to the model in a turn that Beckon did not start.
      throw RequestError.requestCancelled();
    }
    const answers = await host.ask(questions, signal);
    if (!answers) return { action: "cancel" };
    const parts = fields.map(([name, field], index) => valuesOf(name, field, answers[index], style));
    return { action: "accept", content: Object.assign({}, ...parts) };
  }

  const form: FormSchema = { type: "object", properties, required: required ?? undefined };
  const answers = await host.ask([{ question: message, form }], signal);
  const { values, declined, text } = answers?.[0] ?? {};
  if (values) return { action: "accept", content: values };
  if (answers && (!declined || text)) host.passOn(answers);
  return { action: declined ? "decline" : "cancel" };
}

async function confirm(
  question: Pick<Question, "question" | "note">,
  host: DriverHost,
  signal: AbortSignal,
): Promise<"accept" | "decline" | "cancel"> {
  const options = [{ label: "Yes" }, { label: "No" }];
  const answers = await host.ask([{ ...question, options, multiSelect: false }], signal);
  if (!answers) return "cancel";
  const choice = answers[0]?.choices[0];
  // The reply cannot carry text, so typed text or a timeout goes to the model as a separate message.
  if (choice === undefined || answers[0]?.text) host.passOn(answers);
  if (choice === undefined) return "cancel";
  return choice === "Yes" ? "accept" : "decline";
}

/** The fields that hold choices, if the form is nothing but those and the free text that goes with each. */
function questionFields(
  properties: Record<string, unknown>,
  style: QuestionForm,
): [string, Field][] | undefined {
  const fields = z.record(z.string(), fieldSchema).safeParse(properties).data ?? {};
  const paired = Object.entries(fields).filter(([name]) => name + style.textSuffix in fields);
  return paired.length > 0 && paired.length * 2 === Object.keys(fields).length ? paired : undefined;
}

function choicesOf(field: Field): z.infer<typeof choicesSchema> {
  return field.oneOf ?? field.items?.anyOf ?? [];
}

function questionOf(field: Field, message: string, style: QuestionForm): Question {
  const options = choicesOf(field)
    .map((choice) => ({
      label: choice.title ?? choice.const,
      description: choice.description,
      preview: choice._meta?.[PREVIEW_KEY]?.preview,
    }))
    .filter(({ label }) => label !== style.otherLabel);
  return { ...style.toQuestion(field, message), options, multiSelect: field.type === "array" };
}

function valuesOf(
  name: string,
  field: Field,
  answer: QuestionAnswer | undefined,
  style: QuestionForm,
): FormValues {
  if (!answer) return {};
  const picked = choicesOf(field)
    .filter((choice) => answer.choices.includes(choice.title ?? choice.const))
    .map((choice) => choice.const);
  const choice = field.type === "array" ? picked : (picked[0] ?? style.otherLabel);
  // With nothing picked, the whole answer is the owner's text or the timeout line.
  const text = picked.length > 0 ? answer.text : answer.answer;
  return { ...(choice && { [name]: choice }), ...(text && { [name + style.textSuffix]: text }) };
}
