// The part of JSON Schema in which a tool file describes its parameters.
import * as z from "zod";
import { limits } from "../../../../shared/http/limits.ts";

const LONGEST_TEXT = 100_000;
const MOST_ITEMS = 200;

const pattern = z.string().refine((source) => compiles(source), "expected a regular expression");

const common = { description: z.string().optional(), title: z.string().optional() };

const text = z.strictObject({
  ...common,
  type: z.literal("string"),
  format: z
    .enum(["path", "flags"])
    .optional()
    .describe("path: judged by where it leads. flags: may begin with a hyphen"),
  enum: z.array(z.string()).min(1).optional(),
  pattern: pattern.optional(),
  minLength: z.int().min(0).optional(),
  maxLength: z.int().min(1).optional(),
  default: z.string().optional(),
});

const number = z.strictObject({
  ...common,
  type: z.enum(["integer", "number"]),
  minimum: z.number().optional(),
  maximum: z.number().optional(),
  default: z.number().optional(),
});

const flag = z.strictObject({ ...common, type: z.literal("boolean"), default: z.boolean().optional() });

const list = z.strictObject({
  ...common,
  type: z.literal("array"),
  items: text,
  minItems: z.int().min(0).optional(),
  maxItems: z.int().min(1).optional(),
  default: z.array(z.string()).optional(),
});

const parameter = z.discriminatedUnion("type", [text, number, flag, list], {
  error: "expected the type string, integer, number, boolean or array",
});
export type Parameter = z.infer<typeof parameter>;

export const parametersSchema = z.strictObject({
  type: z.literal("object"),
  properties: z.record(z.string().regex(/^[a-z]\w*$/i), parameter).default({}),
  required: z.array(z.string()).default([]),
  additionalProperties: z.literal(false).optional(),
});
export type Parameters = z.infer<typeof parametersSchema>;

export type Value = string | number | boolean | string[];
export type Values = Record<string, Value | undefined>;

export function formatOf(described: Parameter): "path" | "flags" | undefined {
  if (described.type === "array") return described.items.format;
  return described.type === "string" ? described.format : undefined;
}

/**
 * The schema that checks a call's input and is shown to the model. `z.fromJSONSchema` would not refuse NULs,
 * or limit the size of values for which the file sets no bound.
 */
export function inputSchemaOf({ properties, required }: Parameters): z.ZodType<Values> {
  const fields = Object.entries(properties).map(([name, described]): [string, z.ZodType] => {
    const { description, default: fallback } = described;
    const field = description ? fieldOf(described).describe(description) : fieldOf(described);
    if (fallback !== undefined) return [name, field.default(fallback)];
    return [name, required.includes(name) ? field : field.optional()];
  });
  return z.strictObject(Object.fromEntries(fields)) as z.ZodType<Values>;
}

function fieldOf(described: Parameter): z.ZodType<Value> {
  switch (described.type) {
    case "boolean":
      return z.boolean();
    case "array":
      return z
        .array(textField(described.items))
        .min(described.minItems ?? 0)
        .max(described.maxItems ?? MOST_ITEMS);
    case "string":
      return textField(described);
    default: {
      const plain = described.type === "integer" ? z.int() : z.number();
      const floored = described.minimum === undefined ? plain : plain.min(described.minimum);
      return described.maximum === undefined ? floored : floored.max(described.maximum);
    }
  }
}

function textField(described: z.infer<typeof text>): z.ZodType<string> {
  if (described.enum) return z.enum(described.enum);
  const longest = described.format === "path" ? limits.pathCharacters : LONGEST_TEXT;
  const bounded = z
    .string()
    .max(described.maxLength ?? longest)
    .refine((value) => !value.includes("\0"), "expected text without NUL characters");
  const field = described.minLength ? bounded.min(described.minLength) : bounded;
  return described.pattern ? field.regex(new RegExp(described.pattern)) : field;
}

function compiles(source: string): boolean {
  try {
    return new RegExp(source) instanceof RegExp;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}
