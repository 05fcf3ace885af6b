// Copilot's permissions: the session settings that make it ask and keep the owner's denials, and its
// requests.
import { join } from "node:path";
import type { SessionConfig } from "@github/copilot-sdk";
import * as z from "zod";
import { type DriverOptions, RELAY_SERVER } from "../driver.ts";
import { readAgentSettings } from "../folder-settings.ts";
import { inHome } from "../profile.ts";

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
