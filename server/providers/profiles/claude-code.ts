// How Claude Code speaks ACP, whichever account or endpoint is behind it.
import { dirname, join } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { acp, type Setup } from "../acp/dialect.ts";
import {
  type Action,
  type DriverOptions,
  RELAY_SERVER,
  type StartDriver,
  TOOL_TIMEOUT_MS,
} from "../driver.ts";
import { inHome } from "../profile.ts";
import { eventsOfMessage, WANTED_MESSAGES } from "./claude-messages.ts";

/** An "ask" rule outranks every "allow" rule in the person's or the project's settings. */
const ACTING_TOOLS = ["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit", "WebFetch", "mcp__*"];

/** `pinned` names the variables that no settings file may change, such as the key and the endpoint. */
export function claudeCode(pinned: string[] = []): StartDriver {
  return acp({
    setup: (options) => setup(options, pinned),
    fixesMustAsk: true,
    modes: { mode: { plan: "plan", work: "default" } },
    steersAfterDenial: true,
    questionForm: {
      textSuffix: "_custom",
      wording: (field, message) => ({ question: field.description ?? message, note: field.title }),
    },
    action,
    notifications: { "_claude/sdkMessage": eventsOfMessage },
  });
}

function setup({ launch, tools, mustAsk }: DriverOptions, pinned: string[]): Setup {
  const relay = tools && { type: "http", ...tools.http(), timeout: TOOL_TIMEOUT_MS, alwaysLoad: true };
  const env = Object.fromEntries(pinned.map((name) => [name, launch.env[name] ?? ""]));
  const options = {
    promptSuggestions: false,
    allowDangerouslySkipPermissions: false,
    ...(relay && { mcpServers: { [RELAY_SERVER]: relay } }),
    // Claude searches with the shell unless its own search tools are named, and then each search would ask.
    allowedTools: [`mcp__${RELAY_SERVER}`, ...(mustAsk ? ["Grep(./**)", "Glob(./**)"] : [])],
    settings: {
      ...(mustAsk && { permissions: { ask: ACTING_TOOLS }, sandbox: { autoAllowBashIfSandboxed: false } }),
      ...(pinned.length > 0 && { env, apiKeyHelper: "" }),
    },
  };
  // Current models keep a to-do list only when this is set.
  const todoTools = { CLAUDE_CODE_ENABLE_TODO_TOOLS: launch.env.CLAUDE_CODE_ENABLE_TODO_TOOLS ?? "1" };
  return {
    declaresTools: true,
    env: todoTools,
    meta: { claudeCode: { options, emitRawSDKMessages: WANTED_MESSAGES } },
  };
}

const toolMeta = z.object({ claudeCode: z.object({ toolName: z.string() }) });

function action(plain: Action, call: ToolCallUpdate, { launch }: DriverOptions): Action {
  const name = call.name ?? toolMeta.safeParse(call._meta).data?.claudeCode.toolName;
  const plans = join(launch.env.CLAUDE_CONFIG_DIR ?? inHome(launch.env, ".claude"), "plans");
  const draftsPlan =
    plain.kind === "edit" && plain.paths.length === 1 && dirname(plain.paths[0] ?? "") === plans;
  return draftsPlan || name?.startsWith(`mcp__${RELAY_SERVER}__`) ? { ...plain, kind: "own" } : plain;
}
