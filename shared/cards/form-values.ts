// The app runs this too, before it queues a form, so it uses the small build of zod.
import * as z from "zod/mini";
import {
  type FormField,
  type FormProblem,
  type FormSchema,
  type FormValue,
  type FormValues,
  formFields,
} from "./forms.ts";
import { readNumber } from "./typed-number.ts";

/** A problem is the rest of a sentence that begins with the field's label. */
type Reading = { value: FormValue } | { problem: string };

const NOT_ALLOWED: Reading = { problem: ": value not allowed" };

const formats: Record<string, { schema: () => z.ZodMiniType; example: string }> = {
  email: { schema: z.email, example: "an email address, such as name@example.net" },
  uri: { schema: z.url, example: "a full address, such as https://example.net" },
  url: { schema: z.url, example: "a full address, such as https://example.net" },
  date: { schema: z.iso.date, example: "a date, such as 2030-01-31" },
  time: { schema: z.iso.time, example: "a time, such as 09:30" },
  "date-time": {
    schema: () => z.iso.datetime({ offset: true, local: true }),
    example: "a date and time, such as 2030-01-31T09:30:00Z",
  },
  uuid: { schema: z.guid, example: "a UUID" },
  hostname: { schema: z.hostname, example: "a host name, such as example.net" },
  ipv4: { schema: z.ipv4, example: "an IPv4 address, such as 192.0.2.1" },
  ipv6: { schema: z.ipv6, example: "an IPv6 address, such as 2001:db8::1" },
};

/** Checks what was entered against a form. An empty field takes its default; unknown keys are dropped. */
export function readForm(
  form: FormSchema,
  entered: Record<string, unknown>,
): { values: FormValues; problems: FormProblem[] } {
  const values: [string, FormValue][] = [];
  const problems: FormProblem[] = [];
  for (const field of formFields(form)) {
    const reading = readField(field, Object.hasOwn(entered, field.name) ? entered[field.name] : undefined);
    if (!reading) continue;
    if ("value" in reading) values.push([field.name, reading.value]);
    else {
      const gap = reading.problem.startsWith(":") ? "" : " ";
      problems.push({ field: field.name, message: field.label + gap + reading.problem });
    }
  }
  return { values: Object.fromEntries(values), problems };
}

function readField(field: FormField, entry: unknown): Reading | undefined {
  if (isEmpty(entry)) {
    // An empty list is the owner unticking everything, not leaving the field alone.
    const isUnticked = field.control === "many_of" && Array.isArray(entry);
    if (field.schema.default !== undefined && !isUnticked) return { value: field.schema.default };
    if (field.schema.default !== undefined && !field.required) return { value: [] };
    return field.required ? { problem: "is required" } : undefined;
  }
  if (field.control === "many_of") return readMany(field, entry);
  if (typeof entry === "object") return { problem: "must be a single value" };
  const text = String(entry).trim();
  switch (field.control) {
    case "text":
      return readText(field, text);
    case "boolean":
      return readBoolean(text);
    case "one_of":
      return readOption(field, text);
    default:
      return readNumeric(field, typeof entry === "number" ? entry : text);
  }
}

function isEmpty(entry: unknown): boolean {
  if (Array.isArray(entry)) return entry.length === 0;
  return entry == null || (typeof entry === "string" && entry.trim() === "");
}

function readText({ schema }: FormField, typed: string): Reading {
  const format = schema.format && Object.hasOwn(formats, schema.format) ? formats[schema.format] : undefined;
  // Only for a format: in prose, full-width letters are meant as they are.
  const value = format ? typed.normalize("NFKC") : typed;
  const { minLength = 0, maxLength = Infinity } = schema;
  const length = [...value].length;
  if (length < minLength) return { problem: `must be at least ${minLength} characters` };
  if (length > maxLength) return { problem: `must be at most ${maxLength} characters` };
  if (format && !format.schema().safeParse(value).success) return { problem: `must be ${format.example}` };
  return { value };
}

function readBoolean(text: string): Reading {
  const word = text.normalize("NFKC").toLowerCase();
  if (["true", "yes", "on", "1"].includes(word)) return { value: true };
  if (["false", "no", "off", "0"].includes(word)) return { value: false };
  return { problem: "must be yes or no" };
}

function readNumeric({ control, schema }: FormField, entry: string | number): Reading {
  const whole = control === "integer";
  const reading = typeof entry === "number" ? { value: entry } : readNumber(entry, whole);
  if ("problem" in reading) return reading;
  const { value } = reading;
  const { minimum = -Infinity, maximum = Infinity } = schema;
  const { exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = schema;
  if (whole && !Number.isInteger(value)) return { problem: "must be a whole number" };
  if (whole && !Number.isSafeInteger(value)) return { problem: "has too many digits" };
  if (value < minimum) return { problem: `must be at least ${minimum}` };
  if (value > maximum) return { problem: `must be at most ${maximum}` };
  if (value <= exclusiveMinimum) return { problem: `must be more than ${exclusiveMinimum}` };
  if (value >= exclusiveMaximum) return { problem: `must be less than ${exclusiveMaximum}` };
  return reading;
}

function findOption({ options }: FormField, text: string): FormField["options"][number] | undefined {
  const resembles = (name: string | number): boolean =>
    String(name).trim().toLowerCase() === text.toLowerCase();
  return (
    options.find(({ value }) => String(value) === text) ??
    options.find(({ value, label }) => resembles(value) || resembles(label))
  );
}

function readOption(field: FormField, text: string): Reading {
  const option = findOption(field, text);
  return option ? { value: option.value } : NOT_ALLOWED;
}

function readMany(field: FormField, entry: unknown): Reading {
  const entries: unknown[] = Array.isArray(entry) ? entry : String(entry).split(",");
  const picked = new Set(entries.map((each) => findOption(field, String(each).trim())));
  if (picked.has(undefined)) return NOT_ALLOWED;
  const { minItems = 0, maxItems = Infinity } = field.schema;
  if (picked.size < minItems) return { problem: `needs at least ${minItems} ticked` };
  if (picked.size > maxItems) return { problem: `allows at most ${maxItems} ticked` };
  return { value: field.options.filter((option) => picked.has(option)).map((option) => option.value) };
}
