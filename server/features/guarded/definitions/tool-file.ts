// What a tool file declares. `tool-schema.ts` checks the file.
import type { Touch } from "../../../../shared/features/guarded.ts";
import type { Parameters } from "./parameters.ts";
import type { Argument, ExecHandler, ToolFile } from "./tool-schema.ts";

/** Models accept names of up to 64 characters, and Claude adds a prefix of 12. */
export const LONGEST_TOOL_NAME = 52;

export const builtinNames = [
  "readFile",
  "listFiles",
  "searchFiles",
  "writeFile",
  "editFile",
  "moveFile",
  "deleteFile",
  "readAttachment",
  "readOutput",
  "gitStatus",
  "gitDiff",
  "gitLog",
  "gitShow",
  "gitBlame",
  "gitAdd",
  "gitCommit",
  "gitBranch",
  "askQuestion",
] as const;
export type BuiltinName = (typeof builtinNames)[number];

/** The relay's own tools. A tool file may not use these names. */
export const RELAY_TOOLS = ["ask_user", "preview", "relay_tool"];

export const readTouches = {
  project: "readProject",
  history: "readHistory",
  dotfiles: "readDotfiles",
  ignored: "readIgnored",
} as const satisfies Record<string, Touch>;

export const writeTouches = {
  buildOutputs: "writeBuildOutputs",
  project: "writeProject",
  dotfiles: "writeDotfiles",
  ignored: "writeIgnored",
  git: "writeGit",
  remote: "writeRemote",
} as const satisfies Record<string, Touch>;

const codeTouches = { none: [], project: ["projectCode"], thirdParty: ["thirdPartyCode"] } as const;

export const PLACEHOLDER = /\{([a-z]\w*)\}/gi;

export function parametersOf(file: ToolFile): Parameters {
  return file.schema.function.parameters ?? { type: "object", properties: {}, required: [] };
}

/** Without a template, a parameter named `args` is the whole argument list. */
export function argumentsOf(file: ToolFile, { args }: ExecHandler): Argument[] {
  return args ?? (parametersOf(file).properties.args ? ["{args}"] : []);
}

export function declaredTouches({ reads, writes, executes, network }: ToolFile): Touch[] {
  return [
    ...reads.map((name) => readTouches[name]),
    ...writes.map((name) => writeTouches[name]),
    ...codeTouches[executes],
    ...(network ? (["network"] as const) : []),
  ];
}

export function snakeCase(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replace(/([A-Z])([A-Z][a-z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
}
