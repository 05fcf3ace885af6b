import { isAbsolute } from "node:path";
import * as z from "zod";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { parametersSchema } from "./parameters.ts";
import {
  argumentsOf,
  builtinNames,
  LONGEST_TOOL_NAME,
  PLACEHOLDER,
  parametersOf,
  RELAY_TOOLS,
  readTouches,
  writeTouches,
} from "./tool-file.ts";

/** One category, a list of them, or "none". */
function categories<Name extends string>(table: Record<Name, Touch>): z.ZodType<Name[]> {
  const names = Object.keys(table) as Name[];
  const error = `expected "none", or one or a list of ${names.join(", ")}`;
  return z
    .union([z.enum(["none", ...names]), z.array(z.enum(names))], { error })
    .transform((given) => [given].flat().filter((name): name is Name => name !== "none"));
}

const argument = z.union([z.string(), z.strictObject({ if: z.string(), args: z.array(z.string()) })], {
  error: 'expected text, or {"if": parameter, "args": [...]}',
});
export type Argument = z.infer<typeof argument>;

const variable = z.string().regex(/^[a-z_]\w*$/i, "expected the name of a variable");
const isHostPath = (path: string): boolean => isAbsolute(path) || path.startsWith("~/");

const execHandler = z.strictObject({
  type: z.literal("exec"),
  bin: z
    .string()
    .refine(
      (bin) => isHostPath(bin) || /^[^\s/]+$/.test(bin),
      'expected one program on PATH, or its absolute path. Its arguments go in "args"',
    ),
  args: z.array(argument).optional().describe("The argument list, in which {name} stands for a parameter"),
  env: z.record(variable, z.string()).default({}),
  passEnv: z.array(variable).default([]).describe("Variables that it inherits from the relay"),
  envFrom: z
    .record(variable, z.array(z.string()))
    .default({})
    .describe("Variables set to what bin prints for these arguments, outside the sandbox"),
  mounts: z
    .array(z.string().regex(/^(\/|~\/|\$\w+(\/|$))/, "expected a path that begins with /, ~/ or $NAME"))
    .default([])
    .describe("Paths outside the project that it may read in the sandbox"),
  timeoutSeconds: z.number().positive().max(3600).default(600),
});
export type ExecHandler = z.infer<typeof execHandler>;

const handler = z.discriminatedUnion(
  "type",
  [
    execHandler,
    z.strictObject({ type: z.literal("builtin"), name: z.enum(builtinNames) }),
    z.strictObject({ type: z.literal("loop"), loop: z.string().min(1) }),
  ],
  { error: "expected a handler of the type exec, builtin or loop" },
);

const outputFolder = z
  .string()
  .transform((path) => path.replace(/^\.\/|\/+$/g, ""))
  .refine(
    (path) => path.split("/").every((name) => !["", ".", "..", ".git"].includes(name.toLowerCase())),
    'expected a folder inside the project, such as "dist"',
  );

const fields = z.strictObject({
  $schema: z.string().optional(),
  internal: z.boolean().optional().describe("Whether Beckon itself implements it"),
  schema: z.strictObject({
    type: z.literal("function"),
    function: z.strictObject({
      name: z
        .string()
        .max(LONGEST_TOOL_NAME)
        .regex(/^[a-z][\w-]*$/i, "expected letters, digits, hyphens and underscores")
        .refine(
          (name) => !RELAY_TOOLS.includes(name) && !name.startsWith("mcp_"),
          "that name is Beckon's own",
        ),
      description: z.string().trim().min(1),
      parameters: parametersSchema.optional(),
      strict: z.boolean().optional(),
    }),
  }),
  reads: categories(readTouches).default(["project"]),
  writes: categories(writeTouches),
  executes: z.enum(["none", "project", "thirdParty"]).default("none").describe("Whose code it runs"),
  network: z.boolean().default(false),
  outputs: z.array(outputFolder).default([]).describe("The folders that are its build outputs"),
  handler,
});
export type ToolFile = z.infer<typeof fields>;

export const toolFileSchema = fields.superRefine((file, context) => {
  for (const [path, message] of contradictions(file)) context.addIssue({ code: "custom", path, message });
});

type Contradiction = [path: (string | number)[], message: string];

const PARAMETERS = ["schema", "function", "parameters"];

function* contradictions(file: ToolFile): Generator<Contradiction> {
  const isExec = file.handler.type === "exec";
  if (file.internal === isExec) yield [["internal"], `expected ${!isExec} with this handler`];
  if (file.writes.includes("buildOutputs") !== file.outputs.length > 0) {
    yield [["outputs"], 'expected the output folders here, and "buildOutputs" in "writes", or neither'];
  }
  if (file.writes.includes("remote") && !file.network)
    yield [["network"], "expected true for a remote write"];
  if (file.handler.type !== "exec") {
    if (file.schema.function.parameters) yield [PARAMETERS, "this handler has its own. Remove them"];
    return;
  }

  const { properties, required } = parametersOf(file);
  const isUnknown = (name: string): boolean => !Object.hasOwn(properties, name);
  const used = argumentsOf(file, file.handler).flatMap(namesIn);
  for (const name of required.filter(isUnknown)) {
    yield [[...PARAMETERS, "required"], `"${name}" is not one of the properties`];
  }
  for (const name of used.filter(isUnknown)) yield [["handler", "args"], `"${name}" is not a parameter`];
  for (const name of Object.keys(properties).filter((each) => !used.includes(each))) {
    yield [[...PARAMETERS, "properties", name], `nothing uses it. Put "{${name}}" in "handler.args"`];
  }
}

function namesIn(given: Argument): string[] {
  if (typeof given !== "string") return [given.if, ...given.args.flatMap(namesIn)];
  return [...given.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}
