// Gemini asks before it acts unless a rule allows it, and the rule of the highest priority wins. One "ask" above
// all would also outrank the owner's "deny". So it gets copies of their policies, with an "ask" before each "allow".
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../../../shared/http/errors.ts";
import { readText } from "../../../platform/files/text-file.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { RELAY_SERVER } from "../driver.ts";

const MCP_TOOLS = "mcp_*";
export const EDITING_TOOLS = ["write_file", "replace"];
export const ACTING_TOOLS = [...EDITING_TOOLS, "run_shell_command", "web_fetch", MCP_TOOLS];

const ruleSchema = z.looseObject({
  toolName: z.union([z.string(), z.array(z.string())]).optional(),
  mcpName: z.string().optional(),
  decision: z.string().optional(),
});
type Rule = z.infer<typeof ruleSchema>;
const policySchema = z.looseObject({ rule: z.array(ruleSchema).default([]) });

export const toolLists = z.looseObject({
  exclude: z.array(z.string()).optional(),
  allowed: z.array(z.string()).optional(),
  core: z.array(z.string()).optional(),
});

/** `servers` are those that its settings allow, and `barred` those whose tools it may not use at all. */
type Lists = z.infer<typeof toolLists> & { servers?: string[]; barred: string[] };

const HIGHEST_PRIORITY = 999;
/** Just above the priorities that Gemini gives to these lists in its settings. */
const ABOVE_LIST = { allowed: 301, core: 251, servers: 101 } as const;

/** Writes the policies into `folder`, and gives their paths. `tools` are those that must ask. */
export function narrowedPolicies(folder: string, paths: string[], lists: Lists, tools: string[]): string[] {
  const policies = paths.flatMap(policyFiles).map(readPolicy);
  const copies = policies.map((policy) => ({
    ...policy,
    rule: policy.rule.flatMap((rule) => [...askFor(rule, tools), rule]),
  }));
  const listed = (["allowed", "core"] as const).flatMap((list) =>
    (lists[list] ?? []).flatMap((entry) => askFor(ruleOf(entry, ABOVE_LIST[list]), tools)),
  );
  const servers = (lists.servers ?? []).flatMap((mcpName) =>
    askFor({ toolName: "*", mcpName, decision: "allow", priority: ABOVE_LIST.servers }, tools),
  );
  const barred = lists.barred.map((mcpName) => ({
    toolName: "*",
    mcpName,
    decision: "deny",
    priority: HIGHEST_PRIORITY,
  }));
  // Of two rules with one priority, the first wins.
  return [{ rule: barred }, ...copies, { rule: [...listed, ...servers] }].map((policy) => {
    const text = Bun.TOML.stringify(policy) ?? "";
    const file = join(folder, `${Bun.SHA256.hash(text, "hex").slice(0, 16)}.toml`);
    writeAtomically(file, text);
    return file;
  });
}

export function hasAllowRules(paths: string[]): boolean {
  const rules = paths.flatMap(policyFiles).flatMap((file) => readPolicy(file).rule);
  return rules.some(({ decision }) => decision === "allow");
}

function askFor(rule: Rule, tools: string[]): Rule[] {
  if (rule.decision !== "allow" || rule.mcpName === RELAY_SERVER) return [];
  const names = [rule.toolName ?? "*"].flat();
  const allowed = rule.mcpName ? names : names.flatMap((name) => (name === "*" ? tools : name));
  const isMcp = (name: string): boolean => rule.mcpName !== undefined || name.startsWith("mcp_");
  const asked = allowed.filter((name) => tools.includes(isMcp(name) ? MCP_TOOLS : name));
  // Beckon's own tools stay allowed where the rule had covered every server.
  const coversRelay = rule.mcpName ? rule.mcpName === "*" && asked.includes("*") : asked.includes(MCP_TOOLS);
  const relay = { ...rule, toolName: "*", mcpName: RELAY_SERVER };
  return [
    ...(coversRelay ? [relay] : []),
    ...asked.map((toolName) => ({ ...rule, toolName, decision: "ask_user" })),
  ];
}

/** An entry is a tool's name, or `run_shell_command(git status)`. */
function ruleOf(entry: string, priority: number): Rule {
  const [, name = entry, prefix] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? [];
  const toolName = name === "ShellTool" ? "run_shell_command" : name;
  return {
    toolName,
    decision: "allow",
    priority,
    ...(toolName === "run_shell_command" && prefix && { commandPrefix: prefix }),
  };
}

function policyFiles(path: string): string[] {
  if (!existsSync(path)) return [];
  const files = statSync(path).isDirectory()
    ? readdirSync(path)
        .sort()
        .map((name) => join(path, name))
    : [path];
  return files.filter((file) => file.endsWith(".toml"));
}

function readPolicy(file: string): z.infer<typeof policySchema> {
  try {
    return policySchema.parse(Bun.TOML.parse(readText(file)));
  } catch (error) {
    throw new Error(
      `Gemini's policy ${file} cannot be read (${messageOf(error)}). Mend it, and send your message again.`,
    );
  }
}
