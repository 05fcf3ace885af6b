// Every parameter of `relay_tool`: how the model is shown it, and how it is read as models really send it.
import * as z from "zod";
import { modes } from "../../../shared/conversations/modes.ts";
import { eventTypes } from "./watches/feed-schema.ts";
import { quietHoursSchema } from "./watches/quiet-hours.ts";

interface Parameter<Value> {
  schema: z.ZodType<Value>;
  /** Completes "expected …". */
  expected: string;
  /** Its JSON Schema. Limits are left out, as they cost the model on every turn and an error names them. */
  shown: {
    type: string;
    enum?: readonly string[];
    items?: object;
    properties?: object;
    description?: string;
  };
}

function text(most: number, description?: string): Parameter<string> {
  const schema = z.union([z.string(), z.number().transform(String)]).pipe(z.string().trim().min(1).max(most));
  return { schema, expected: `text of at most ${most} characters`, shown: { type: "string", description } };
}

function count(least: number, most: number, description?: string): Parameter<number> {
  const schema = z
    .preprocess(decoded, z.number())
    .transform((value) => Math.min(Math.max(Math.round(value), least), most));
  return { schema, expected: `a number from ${least} to ${most}`, shown: { type: "number", description } };
}

function flag(): Parameter<boolean> {
  return {
    schema: z.preprocess(decoded, z.boolean()),
    expected: "true or false",
    shown: { type: "boolean" },
  };
}

function oneOf<const Name extends string>(names: readonly Name[]): Parameter<Name> {
  const schema = z.string().trim().toLowerCase().pipe(z.enum(names));
  return { schema, expected: `one of ${names.join(", ")}`, shown: { type: "string", enum: names } };
}

function list<Value>(each: Parameter<Value>, most: number, description?: string): Parameter<Value[]> {
  const asList = (value: unknown): unknown[] => {
    const inside = decoded(value);
    return Array.isArray(inside) ? inside : [value];
  };
  return {
    schema: z.preprocess(asList, z.array(each.schema).max(most)),
    expected: `a list of at most ${most}, each ${each.expected}`,
    shown: { type: "array", items: each.shown, description },
  };
}

/** Some models send every value as a string of JSON. */
function decoded(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const id = text(200);
const clock = { type: "string", description: "HH:MM" };
const minutes = count(1, 1440);

export const parameters = {
  session: id,
  text: text(100_000),
  message_id: id,
  wait_seconds: count(0, 3600, "Default 120; 0 returns at once"),
  provider: id,
  model: id,
  effort: id,
  mode: oneOf(modes),
  title: text(200),
  group: text(200),
  cwd: text(4096),
  repo: text(300, "claude-cloud only"),
  branch: text(300),
  if_busy: oneOf(["queue", "fail"]),
  scope: oneOf(["active", "recent", "all"]),
  query: text(200, "Part of a title"),
  limit: count(1, 100),
  cursor: id,
  last: count(1, 50),
  before: text(200, "An olderCursor"),
  include_activity: flag(),
  max_chars: count(500, 50_000),
  task_id: text(500),
  lines: count(1, 500),
  question_id: id,
  answer: text(100_000, "For a form, a JSON object"),
  choices: list(text(1000), 32),
  sessions: list(id, 50, 'Ids, or ["all"]'),
  exclude: list(id, 50),
  events: list(oneOf(eventTypes), eventTypes.length),
  once: flag(),
  match: text(200, "Regex that a reply or task summary must match"),
  stalled_minutes: minutes,
  heartbeat_minutes: minutes,
  digest_minutes: minutes,
  quiet_hours: {
    schema: z.preprocess(decoded, quietHoursSchema),
    expected: 'times and a zone, as in {"from": "22:00", "to": "07:00", "tz": "Europe/Paris"}',
    shown: { type: "object", properties: { from: clock, to: clock, tz: { type: "string" } } },
  },
  subscription_id: text(200, 'Or "all"'),
  watcher: id,
  from: id,
  at: {
    schema: z
      .string()
      .trim()
      .pipe(z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })])),
    expected: "an ISO time with its zone, such as 2030-01-31T09:30:00+01:00",
    shown: { type: "string", description: "ISO time with zone" },
  },
  every_minutes: count(5, 10_080),
  schedule_id: id,
  question: text(500),
  options: list(text(200), 8),
  recommendation: text(500),
  detail: text(2000),
  urgency: oneOf(["normal", "now"]),
} satisfies Record<string, Parameter<unknown>>;

export type ParameterName = keyof typeof parameters;
type Values = { [Name in ParameterName]: z.infer<(typeof parameters)[Name]["schema"]> };

/** What an action is given: those that it needs, and any others that it takes. */
export type Input<Needed extends ParameterName = never> = Partial<Values> & Pick<Values, Needed>;
