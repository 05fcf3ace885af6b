import { join } from "node:path";
import { acp, type Setup } from "../acp/dialect.ts";
import { type DriverEvent, type DriverOptions, RELAY_SERVER, TOOL_TIMEOUT_MS } from "../driver.ts";
import { PLATFORM, type Profile } from "../profile.ts";
import { jsonVariable } from "./json-variable.ts";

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
  login: { remedy: "Run `opencode auth login` on the relay's machine." },
  start: acp({
    setup,
    fixesMustAsk: true,
    modes: { mode: { plan: "plan", work: "build" } },
    steering: "prompt",
    update: (_update, plain) => plain.flatMap((event) => [event, ...subagentOf(event)]),
  }),
};

/** Left to itself, opencode asks about nothing. An MCP tool is named `server_tool`, and the last match wins. */
const ASKING = { bash: { "*": "ask" }, edit: { "*": "ask" }, webfetch: "ask" };
const BUILT_IN_AGENTS = ["build", "plan", "general"];

function setup({ launch, mustAsk }: DriverOptions): Setup {
  const permission = { "*_*": "ask", [`${RELAY_SERVER}_*`]: "allow", ...ASKING };
  // An agent's own rules come after the general ones, and so outrank the person's and the project's.
  const agent = Object.fromEntries(BUILT_IN_AGENTS.map((name) => [name, { permission }]));
  const config = { permission, ...(mustAsk && { agent }), experimental: { mcp_timeout: TOOL_TIMEOUT_MS } };
  return { slowToStart: true, env: jsonVariable(launch.env, "OPENCODE_CONFIG_CONTENT", config) };
}

/** Its `task` tool is the only one that it reports as thinking. */
function subagentOf(event: DriverEvent): DriverEvent[] {
  if (event.type !== "tool" || event.tool.action !== "think") return [];
  const { title, status, output } = event.tool;
  return [{ type: "task", id: event.id, task: { kind: "subagent", title, status, output } }];
}
