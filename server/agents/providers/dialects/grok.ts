import { basename, join, normalize } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import type { Dialect, Setup } from "../acp/dialect.ts";
import { mcpToolNamed } from "../acp/tool-calls.ts";
import { type AgentAction, type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { grokExtensions } from "./grok-extensions.ts";
import { grokForking } from "./grok-forking.ts";

const storedUpdates = z.object({
  updates: z.array(z.object({ method: z.string(), params: z.object({ update: z.custom<SessionUpdate>() }) })),
  hasMore: z.literal(false),
});

/** `session/load` would start MCP servers. */
export const READING: Setup["readsBy"] = {
  method: "_x.ai/session/updates",
  updatesIn: (answer) =>
    storedUpdates
      .parse(answer)
      .updates.flatMap(({ method, params }) => (method === "session/update" ? [params.update] : [])),
};

/** `home` is Grok's own folder. */
export function createDialect(home: string, options: DriverOptions): Dialect {
  return {
    setup,
    mustAskNeedsRestart: true,
    modes: { mode: { plan: "plan", work: "default" } },
    forking: grokForking,
    hidesModes: true,
    hidesImages: true,
    action: (plain) => action(plain, join(home, "sessions", "/")),
    update: (_update, plain) =>
      plain.map((event) =>
        event.type === "tool"
          ? { ...event, tool: { ...event.tool, title: withoutHook(event.tool.title) } }
          : event,
      ),
    ...grokExtensions(options),
  };
}

const EDITING_TOOLS = "search_replace|write";
const SHELL_TOOLS = "run_terminal_command|monitor";
const ACTING_TOOLS = `${EDITING_TOOLS}|${SHELL_TOOLS}|web_fetch|use_tool|.+__.+`;

const ASK = `echo '{"decision": "ask"}'`;
/**
 * Grok treats these commands as safe, though they can write anywhere or delete a branch. The hook reads the
 * call as JSON.
 */
const ASK_IF_WRITING = String.raw`if grep -Eq '"command": *"([^"\]|\\.)*(touch|mkdir|git([^"\]|\\.)*branch)'; then ${ASK}; fi`;

/** A hook that says "ask" outranks every allow rule and no deny rule. A session can bring its own as a plugin. */
function setup({ launch, mustAsk }: DriverOptions): Setup {
  const meta = {
    yoloMode: false,
    autoMode: false,
    mcpConfig: { [RELAY_SERVER]: { toolTimeoutMs: TOOL_TIMEOUT_MS } },
  };
  const hook = (tools: string, command: string) => ({
    matcher: `^(${tools})$`,
    hooks: [{ type: "command", command }],
  });
  const asking = mustAsk
    ? [hook(ACTING_TOOLS, ASK)]
    : [hook(EDITING_TOOLS, ASK), hook(SHELL_TOOLS, ASK_IF_WRITING)];
  const plugin = join(launch.folder, mustAsk ? "beckon-asks" : "beckon-asks-edits");
  writeAtomically(join(plugin, "hooks", "hooks.json"), JSON.stringify({ hooks: { PreToolUse: asking } }));
  return {
    meta: { ...meta, pluginDirs: [plugin] },
    // A session's own plugins have no hooks until they are reloaded.
    afterOpening: { method: "_x.ai/plugins/action", params: { action: { type: "reload" } } },
  };
}

const argumentsSchema = z.looseObject({ tool_name: z.string().optional() });

function action(plain: AgentAction, sessions: string): AgentAction {
  // `variant` only repeats the tool's name.
  const { variant: _variant, ...input } = argumentsSchema.safeParse(plain.input).data ?? {};
  const isPlanFile = (path: string): boolean =>
    normalize(path).startsWith(sessions) && basename(path) === "plan.md";
  const draftsPlan = plain.kind === "edit" && plain.paths.length > 0 && plain.paths.every(isPlanFile);
  const callsRelay = plain.kind === "other" && input.tool_name?.startsWith(`${RELAY_SERVER}__`);
  const title = withoutHook(plain.title);
  const mcpTool = input.tool_name && mcpToolNamed(`mcp__${input.tool_name}`);
  return { ...plain, title, input, mcpTool, kind: draftsPlan || callsRelay ? "own" : plain.kind };
}

/** Grok adds to a call's title that Beckon's hook has made it ask. */
function withoutHook(title: string): string {
  return title.replace(/ — hook 'plugin\/beckon-asks.*$/, "");
}
