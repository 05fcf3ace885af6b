import { join } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { acp, acpArchive, type Setup } from "../acp/dialect.ts";
import { type DriverEvent, type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { inHome, PLATFORM, type Profile } from "../profile.ts";
import { jsonVariable } from "./json-variable.ts";
import { todoSchema, todosEvent } from "./todos.ts";

export const opencode: Profile = {
  id: "opencode",
  label: "opencode",
  description: "opencode, with the models that you have set up in it.",
  package: {
    name: `opencode-${PLATFORM}`,
    version: "1.19.5",
    command: (modules) => [join(modules, `opencode-${PLATFORM}`, "bin", "opencode"), "acp"],
  },
  command: ["opencode", "acp"],
  env: () => ({ OPENCODE_DISABLE_AUTOUPDATE: "1" }),
  login: {
    files: (env) => [join(env.XDG_DATA_HOME ?? inHome(env, ".local", "share"), "opencode", "auth.json")],
    // It has free models, and takes keys from its configuration too.
    isInconclusive: true,
    remedy: "Run `opencode auth login` on the relay's machine.",
  },
  archive: acpArchive(setup),
  terminal: ({ command }, sessionId) => [...command.filter((word) => word !== "acp"), "--session", sessionId],
  start: acp({
    setup,
    fixesMustAsk: true,
    modes: { mode: { plan: "plan", work: "build" } },
    steering: "prompt",
    update: (update, plain) => [...plain, ...plain.flatMap(subagentOf), ...todosOf(update)],
  }),
};

/** Left to itself, opencode asks about nothing. An MCP tool is named `server_tool`, and the last match wins. */
const permission = {
  "*_*": "ask",
  [`${RELAY_SERVER}_*`]: "allow",
  bash: { "*": "ask" },
  edit: { "*": "ask" },
  webfetch: "ask",
  // A sub-agent's requests never reach an ACP client, and the turn would hang. So there is one, which never asks.
  task: { "*": "deny", explore: "allow" },
};
const explore = {
  permission: {
    "*": "deny",
    grep: "allow",
    glob: "allow",
    read: { "*": "allow", "*.env": "deny", "*.env.*": "deny" },
  },
};

function setup({ launch, mustAsk }: DriverOptions): Setup {
  // An agent's own rules come after the general ones, and so outrank the person's and the project's.
  const agent = { explore, ...(mustAsk && { build: { permission }, plan: { permission } }) };
  const config = { permission, agent, experimental: { mcp_timeout: TOOL_TIMEOUT_MS } };
  return { slowToStart: true, env: jsonVariable(launch.env, "OPENCODE_CONFIG_CONTENT", config) };
}

/** It reports its to-do list only as the arguments of the call that writes it. */
function todosOf(update: SessionUpdate): DriverEvent[] {
  const written =
    "rawInput" in update && z.object({ todos: z.array(todoSchema) }).safeParse(update.rawInput).data;
  return written ? [todosEvent(written.todos)] : [];
}

/** Its `task` tool is the only one that it reports as thinking. */
function subagentOf(event: DriverEvent): DriverEvent[] {
  if (event.type !== "tool" || event.tool.action !== "think") return [];
  const { title, status, output } = event.tool;
  return [{ type: "task", id: event.id, task: { kind: "subagent", title, status, output } }];
}
