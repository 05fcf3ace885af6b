// Copilot's permissions: how its requests are read, and the settings that make it ask and keep the owner's denials.
import { join, resolve } from "node:path";
import type { PermissionRequest, SessionConfig } from "@github/copilot-sdk";
import * as z from "zod";
import { type AgentAction, type DriverOptions, RELAY_SERVER } from "../driver.ts";
import { readAgentSettings } from "../folder-settings.ts";
import { inHome } from "../profile.ts";

/** One of Copilot's permission requests as an action. `workspace` is where it keeps its plan. */
export function actionOf(
  request: PermissionRequest,
  cwd: string,
  workspace: string | undefined,
): AgentAction {
  const base = { id: request.toolCallId ?? crypto.randomUUID(), paths: [] };
  const leavesSandbox = "requestSandboxBypass" in request && request.requestSandboxBypass;
  const input = leavesSandbox ? { outsideItsSandbox: true } : undefined;
  switch (request.kind) {
    case "shell": {
      const {
        fullCommandText: command,
        intention: purpose,
        resolvedWorkingDirectory: folder = cwd,
      } = request;
      const where = folder === cwd ? undefined : { cwd: folder };
      return {
        ...base,
        kind: "execute",
        title: command,
        command,
        purpose,
        input: { ...input, ...where },
        leaves: leavesSandbox ? "sandbox" : undefined,
      };
    }
    case "write": {
      const path = resolve(cwd, request.fileName);
      const draftsPlan = workspace !== undefined && path === join(workspace, "plan.md");
      const diff = request.diff.trimStart();
      return {
        ...base,
        kind: draftsPlan ? "own" : "edit",
        title: `Edit ${path}`,
        paths: [path],
        diff,
        input,
      };
    }
    case "read":
      return {
        ...base,
        kind: "read",
        title: `Read ${request.path}`,
        paths: [request.path],
        input: { ...input, path: request.path },
      };
    case "url":
      return { ...base, kind: "fetch", title: `Fetch ${request.url}`, input: { ...input, url: request.url } };
    case "mcp": {
      const kind = request.serverName === RELAY_SERVER ? "own" : "other";
      const title = `${request.serverName}: ${request.toolTitle}`;
      return {
        ...base,
        kind,
        title,
        input: request.args,
        mcpTool: mcpToolOf(request.toolName, request.serverName),
      };
    }
    case "hook":
      return {
        ...base,
        kind: "other",
        title: request.toolName,
        input: request.toolArgs,
        mcpTool: mcpToolOf(request.toolName),
      };
    default: {
      const { kind, toolCallId: _id, ...details } = request;
      return {
        ...base,
        kind: "other",
        title: "toolName" in request ? request.toolName : kind,
        input: details,
      };
    }
  }
}

/** It names an MCP tool `server-name`. Either may hold hyphens too, so without `server` the first is taken. */
function mcpToolOf(name: string, server = name.split("-", 1).join()): string {
  return `${server}/${name.startsWith(`${server}-`) ? name.slice(server.length + 1) : name}`;
}

const EDITING_TOOLS = ["Edit", "Write"];
const ACTING_TOOLS = [...EDITING_TOOLS, "Shell"];
/** Only an MCP tool has a hyphen in its name. The built-in server's tools read GitHub, which planning needs. */
const OTHERS_MCP_TOOL = new RegExp(`^(?!${RELAY_SERVER}-|github-mcp-server-).+-`);

/** Both kinds of "ask" outrank a hook that answers "allow", and leave in force one that answers "deny". */
export function narrowing(options: DriverOptions): SessionConfig {
  const { launch, mustAsk } = options;
  if (launch.guard) return {};
  const deny = deniedUrls(options).map((url) => `Domain(${url})`);
  const managedSettings = { permissions: { ask: mustAsk ? ACTING_TOOLS : EDITING_TOOLS, deny } };
  if (!mustAsk) return { managedSettings };
  return {
    managedSettings,
    // Managed rules cannot name an MCP tool.
    hooks: {
      onPreToolUse: ({ toolName }) => (OTHERS_MCP_TOOL.test(toolName) ? { permissionDecision: "ask" } : {}),
    },
  };
}

const urls = z.array(z.string()).default([]);
const urlSettings = z.object({ deniedUrls: urls, denied_urls: urls });

/** Copilot's terminal program applies these by itself. Through the SDK they must be passed. */
function deniedUrls({ launch, cwd }: DriverOptions): string[] {
  const homes = new Set([inHome(launch.env, ".copilot"), launch.env.COPILOT_HOME ?? []].flat());
  const files = [
    ...[...homes].flatMap((home) => [join(home, "settings.json"), join(home, "config.json")]),
    ...["settings.json", "settings.local.json"].map((name) => join(cwd, ".github", "copilot", name)),
  ];
  return files.flatMap((file) => Object.values(readAgentSettings(file, urlSettings)).flat());
}
