import * as z from "zod";
import type { Question } from "../../../shared/agents/agent.ts";
import { type FormSchema, formFields } from "../../../shared/cards/forms.ts";
import { limits } from "../../../shared/http/limits.ts";

const prose = z.string().max(limits.questionCharacters);
const label = z.string().trim().min(1).max(limits.labelCharacters);
const constant = z.union([z.string(), z.number()]);
const titled = z.array(z.looseObject({ const: constant, title: z.string().optional() })).optional();
const bound = z.number().optional();

const options = {
  enum: z.array(constant).optional(),
  enumNames: z.array(z.string()).optional(),
  oneOf: titled,
  anyOf: titled,
};

const fieldSchema = z.looseObject({
  ...options,
  type: z
    .enum(["string", "number", "integer", "boolean", "array"], {
      error: "a form is flat: use string, number, integer, boolean, or an array of listed values",
    })
    .optional(),
  title: prose.optional(),
  description: prose.optional(),
  default: z.union([constant, z.boolean(), z.array(constant)]).optional(),
  format: z.string().optional(),
  minimum: bound,
  maximum: bound,
  exclusiveMinimum: bound,
  exclusiveMaximum: bound,
  minLength: bound,
  maxLength: bound,
  minItems: bound,
  maxItems: bound,
  items: z.looseObject(options).optional(),
});

const formSchema: z.ZodType<FormSchema> = z
  .looseObject({
    type: z.literal("object").optional(),
    properties: z.record(z.string(), fieldSchema),
    required: z.array(z.string()).optional(),
  })
  .superRefine((form, context) => {
    const fields = formFields(form);
    if (fields.length === 0 || fields.length > limits.formFields) {
      context.addIssue(`a form has 1 to ${limits.formFields} properties`);
    }
    for (const { name, control, options } of fields) {
      if (control === "many_of" && options.length === 0) {
        context.addIssue(`"${name}" is an array, so it needs items.enum or items.anyOf`);
      }
    }
  });

/** The JSON Schema of a form's definition is long, so models are only told that it is an object. */
const form = z
  .record(z.string(), z.unknown())
  .transform((value): unknown => value)
  .pipe(formSchema);

const option = z
  .union([
    label,
    z.object({
      label,
      description: prose.optional(),
      preview: z.string().max(limits.answerCharacters).optional(),
    }),
  ])
  .transform((value) => (typeof value === "string" ? { label: value } : value));

export const questionsSchema: z.ZodArray<z.ZodType<Question>> = z
  .array(
    z
      .object({
        question: z.string().trim().min(1).max(limits.questionCharacters),
        note: prose.optional().describe("Why you ask, in a sentence"),
        options: z
          .array(option)
          .max(limits.choicesPerCard)
          .refine(
            (list) => new Set(list.map((each) => each.label)).size === list.length,
            "labels must differ",
          )
          .optional(),
        multiSelect: z.boolean().optional(),
        form: form
          .optional()
          .describe("A flat JSON Schema object, in place of options, for several values at once"),
      })
      .refine((question) => !(question.form && question.options?.length), "give options or a form, not both"),
  )
  .min(1);
