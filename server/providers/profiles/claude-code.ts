// How Claude Code speaks ACP, whichever account or endpoint is behind it.
import { dirname, join } from "node:path";
import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { acp, type Setup } from "../acp/dialect.ts";
import {
  type Action,
  type DriverEvent,
  type DriverOptions,
  RELAY_SERVER,
  type StartDriver,
  TOOL_TIMEOUT_MS,
} from "../driver.ts";
import { inHome } from "../profile.ts";
import { TASK_MESSAGES, taskEvents } from "./claude-tasks.ts";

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
    update: (update, plain) => [...plain, ...usageEvents(update)],
    notifications: { "_claude/sdkMessage": taskEvents },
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
  return { declaresTools: true, meta: { claudeCode: { options, emitRawSDKMessages: TASK_MESSAGES } } };
}

const toolMeta = z.object({ claudeCode: z.object({ toolName: z.string() }) });

function action(plain: Action, call: ToolCallUpdate, { launch }: DriverOptions): Action {
  const name = call.name ?? toolMeta.safeParse(call._meta).data?.claudeCode.toolName;
  const plans = join(launch.env.CLAUDE_CONFIG_DIR ?? inHome(launch.env, ".claude"), "plans");
  const draftsPlan =
    plain.kind === "edit" && plain.paths.length === 1 && dirname(plain.paths[0] ?? "") === plans;
  return draftsPlan || name?.startsWith(`mcp__${RELAY_SERVER}__`) ? { ...plain, kind: "own" } : plain;
}

const isoTime = z.number().transform((seconds) => new Date(seconds * 1000).toISOString());
const windowSchema = z.object({ utilization: z.number().optional(), resetsAt: isoTime.optional() });
const rateLimitSchema = windowSchema.extend({
  status: z.string(),
  rateLimitType: z.string().optional(),
  unifiedWindows: z.record(z.string(), windowSchema).optional(),
});
const WINDOW_LABELS: Record<string, string> = { five_hour: "5 hours", seven_day: "7 days" };

function usageEvents(update: SessionUpdate): DriverEvent[] {
  const limit = rateLimitSchema.safeParse(update._meta?.["_claude/rateLimit"]).data;
  if (!limit) return [];
  const windows = limit.unifiedWindows ?? (limit.rateLimitType ? { [limit.rateLimitType]: limit } : {});
  const planWindows = Object.entries(windows).map(([name, { utilization, resetsAt }]) => ({
    label: WINDOW_LABELS[name] ?? name.replaceAll("_", " "),
    used: utilization,
    resetsAt,
  }));
  const events: DriverEvent[] = planWindows.length > 0 ? [{ type: "facts", facts: { planWindows } }] : [];
  if (limit.status === "rejected" && limit.resetsAt) events.push({ type: "limit", resetsAt: limit.resetsAt });
  return events;
}
