import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { bunCommand } from "../../../platform/processes/bun-command.ts";
import { acp, acpArchive, type Setup } from "../acp/dialect.ts";
import { type DriverEvent, type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { codexTrust } from "../folder-trust.ts";
import { apiKey, type Environment, endpoint, inHome, PLATFORM, type Profile } from "../profile.ts";
import { jsonVariable } from "./json-variable.ts";

const ADAPTER = "@agentclientprotocol/codex-acp";
const STARTUP_TIMEOUT_SECONDS = 60;

/** `session/load` would start the folder's MCP servers. */
const READING = { method: "_session/read", params: { replayFrom: { type: "start" } } };

const asideMeta = z.object({ codex: z.object({ delivery: z.literal("async") }) });

export const codex: Profile = {
  id: "codex",
  label: "Codex",
  description: "OpenAI's Codex, with the login that you have on this machine or an API key.",
  package: {
    name: ADAPTER,
    version: "2.13.0",
    command: (modules) => bunCommand(join(modules, ADAPTER, "dist", "index.js")),
    // Otherwise the adapter starts Codex through a second Bun, which would load the project's `.env`.
    env(modules) {
      const vendor = join(modules, "@openai", `codex-${PLATFORM}`, "vendor");
      return { CODEX_PATH: join(vendor, readdirSync(vendor)[0] ?? "", "bin", "codex") };
    },
  },
  command: ["codex-acp"],
  fields: [apiKey("CODEX_API_KEY"), endpoint("CODEX_BASE_URL", "https://api.openai.com/v1")],
  login: {
    variables: ["CODEX_API_KEY"],
    // Its settings may name a keychain, or another company's models.
    files: (env) =>
      ["auth.json", "config.toml"].map((name) => join(env.CODEX_HOME ?? inHome(env, ".codex"), name)),
    remedy: "Run `codex login` on the relay's machine, or enter an API key in Settings.",
  },
  folderTrust: codexTrust,
  archive: acpArchive((options) => ({ ...setup(options), readsBy: READING })),
  terminal: ({ env }, sessionId) => [
    env.CODEX_PATH ?? "codex",
    "resume",
    ...gatewayArguments(env),
    sessionId,
  ],
  start: acp({
    setup,
    offersCommand: (name) => name !== "plan",
    // In its read-only sandbox Codex asks before every change, and Beckon's mode gives the answer.
    modes: {
      mode: { plan: "read-only", work: "read-only" },
      collaboration_mode: { plan: "plan", work: "default" },
    },
    questionForm: {
      textSuffix: "_note",
      toQuestion: (field, message) => ({ question: field.title ?? message, note: field.description }),
      otherLabel: "None of the above",
      isAside: (meta) => asideMeta.safeParse(meta).success,
    },
    update: (update, plain) => [...plain, ...subagentOf(update)],
  }),
};

function setup({ launch, tools }: DriverOptions): Setup {
  const http = tools?.http();
  const relay = http && {
    url: http.url,
    http_headers: http.headers,
    // Otherwise Codex begins its first turn without a server that is slow to list its tools.
    required: true,
    startup_timeout_sec: STARTUP_TIMEOUT_SECONDS,
    tool_timeout_sec: Math.floor(TOOL_TIMEOUT_MS / 1000),
    default_tools_approval_mode: "approve",
    // Called from a script, a tool would stop blocking after 30 seconds.
    omit_tools_from: ["code_mode", "deferred"],
  };
  const config = {
    // A dotted key would race with the table that the adapter adds.
    features: { default_mode_request_user_input: true },
    ...(relay && { mcp_servers: { [RELAY_SERVER]: relay } }),
  };
  const env = {
    INITIAL_AGENT_MODE: "read-only",
    NO_BROWSER: "1",
    ...jsonVariable(launch.env, "CODEX_CONFIG", config),
  };
  return { declaresTools: true, env, authenticate: keyAsGateway(launch.env) };
}

/** The adapter's "api-key" method would store the key in place of the person's own login. */
function keyAsGateway({ CODEX_API_KEY: key, CODEX_BASE_URL: baseUrl }: Environment): Setup["authenticate"] {
  if (!key) return undefined;
  return {
    methodId: "gateway",
    _meta: { gateway: { baseUrl, headers: { Authorization: `Bearer ${key}` } } },
  };
}

/**
 * A history records its model provider by name, so the terminal program must be given one with the name that
 * the adapter uses.
 */
function gatewayArguments({ CODEX_API_KEY: key, CODEX_BASE_URL: baseUrl }: Environment): string[] {
  if (!key) return [];
  const table = `{name="Beckon", base_url=${JSON.stringify(baseUrl)}, env_key="CODEX_API_KEY", wire_api="responses"}`;
  return ["-c", `model_providers.custom-gateway=${table}`, "-c", 'model_provider="custom-gateway"'];
}

const activitySchema = z.object({
  agentThreadId: z.string(),
  agentPath: z.string(),
  activityKind: z.enum(["started", "completed", "interrupted"]),
});
const STATUS_AFTER = { started: "running", completed: "done", interrupted: "stopped" } as const;

/** A sub-agent's start and end each arrive as a tool call. */
function subagentOf(update: SessionUpdate): DriverEvent[] {
  const activity = update.sessionUpdate === "tool_call" && activitySchema.safeParse(update.rawInput).data;
  if (!activity) return [];
  const task = { title: basename(activity.agentPath), status: STATUS_AFTER[activity.activityKind] };
  return [{ type: "task", id: activity.agentThreadId, task: { ...task, kind: "subagent" } }];
}
