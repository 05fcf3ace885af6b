// Left to itself, opencode asks about nothing. Its last matching rule wins, so a plain "ask" of Beckon's would
// outrank the owner's "deny". Beckon's rules therefore repeat the owner's after each "ask".
import * as z from "zod";
import { type DriverOptions, RELAY_SERVER } from "../driver.ts";

const decision = z.enum(["allow", "ask", "deny"]);
type Decision = z.infer<typeof decision>;
type Patterns = Record<string, Decision>;

const permission = z.record(z.string(), z.union([decision, z.record(z.string(), decision)])).default({});

/** What `opencode debug config` prints: all its settings files as one. */
export const resolvedConfig = z.object({
  permission,
  mcp: z.record(z.string(), z.unknown()).default({}),
  agent: z.record(z.string(), z.object({ permission })).default({}),
});
type Config = z.infer<typeof resolvedConfig>;

interface Rule {
  tool: string;
  pattern: string;
  decision: Decision;
}

/** An MCP tool is named `server_tool`. */
const MCP_TOOLS = "*_*";
const RELAY_TOOLS = `${RELAY_SERVER}_*`;
/** These write titles and summaries, and have no tools. */
const HIDDEN_AGENTS = ["title", "summary", "compaction"];

/** The `agent` settings that make opencode ask, and that allow nothing which `config` denies. */
export function narrowedAgents(config: Config, options: DriverOptions): object {
  const names = new Set(["build", "plan", "general", "explore", ...Object.keys(config.agent)]);
  const agents = [...names.difference(new Set(HIDDEN_AGENTS))].map((name) => {
    const own = config.agent[name]?.permission ?? {};
    const rules = [config.permission, own].flatMap(rulesOf);
    const tools = name === "explore" ? readingOnly(rules) : asking(rules, options);
    // A key that the owner has used would keep its place among theirs. "bash *" is a new key that matches "bash".
    const entries = [...tools].map(([tool, patterns]) => [`${tool} *`, patterns] as const);
    const [taken] = entries.find(([key]) => key in own) ?? [];
    if (taken)
      throw new Error(`opencode's agent "${name}" has a permission named "${taken}". Remove the " *".`);
    return [name, { permission: Object.fromEntries(entries) }];
  });
  return Object.fromEntries(agents);
}

function asking(rules: Rule[], { mustAsk, attachments }: DriverOptions): Map<string, Patterns> {
  const named = rules.map(({ tool }) => tool).filter((tool) => tool !== "*" && /[_*?]/.test(tool));
  const tools = new Map<string, Patterns>();
  const gated = new Set([MCP_TOOLS, RELAY_TOOLS, ...named, "bash", "edit", "webfetch"]);
  for (const tool of gated) {
    const usual = tool.startsWith(`${RELAY_SERVER}_`) ? "allow" : "ask";
    // Beckon's mode decides on every edit. The owner's allow rules for particular commands and folders still
    // apply outside ask and plan mode.
    const staysAllowed = ({ decision, pattern }: Rule): boolean =>
      decision === "allow" && pattern !== "*" && tool !== "edit" && !mustAsk;
    tools.set(
      tool,
      repeated(rules, tool, usual, (rule) => (staysAllowed(rule) ? "allow" : usual)),
    );
  }
  // A sub-agent's requests never reach an ACP client, and the turn would hang. So there is one, which never asks.
  tools.set("task", { "*": "deny", explore: isDenied(rules, "task", "explore") ? "deny" : "allow" });
  if (attachments && !isDenied(rules, "external_directory", `${attachments}/*`)) {
    const outside = tools.get("external_directory");
    tools.set("external_directory", { ...outside, [`${attachments}/*`]: "allow" });
  }
  return tools;
}

function readingOnly(rules: Rule[]): Map<string, Patterns> {
  const allowed = (tool: string): Patterns =>
    repeated(rules, tool, "allow", (rule) => (rule.decision === "allow" ? "allow" : "deny"));
  const { "*.env": _, "*.env.*": __, ...read } = allowed("read");
  return new Map<string, Patterns>([
    ["*", { "*": "deny" }],
    ["grep", allowed("grep")],
    ["glob", allowed("glob")],
    ["read", { ...read, "*.env": "deny", "*.env.*": "deny" }],
  ]);
}

/**
 * Builds one tool's patterns: `usual` as the default, then the owner's rules in their order. A deny is kept,
 * and `otherwise` gives the decision for any other rule.
 */
function repeated(
  rules: Rule[],
  tool: string,
  usual: Decision,
  otherwise: (rule: Rule) => Decision,
): Patterns {
  const patterns: Patterns = { "*": usual };
  for (const rule of rules.filter((each) => matches(each.tool, tool))) {
    delete patterns[rule.pattern];
    patterns[rule.pattern] = rule.decision === "deny" ? "deny" : otherwise(rule);
  }
  return patterns;
}

function isDenied(rules: Rule[], tool: string, subject: string): boolean {
  return (
    rules.findLast((rule) => matches(rule.tool, tool) && matches(rule.pattern, subject))?.decision === "deny"
  );
}

function rulesOf(given: Config["permission"]): Rule[] {
  return Object.entries(given).flatMap(([tool, value]) =>
    Object.entries(typeof value === "string" ? { "*": value } : value).map(([pattern, decision]) => ({
      tool,
      pattern,
      decision,
    })),
  );
}

function matches(wildcard: string, text: string): boolean {
  const source = wildcard
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*");
  return new RegExp(`^${source}$`, "s").test(text);
}
