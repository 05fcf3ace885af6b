import { join } from "node:path";
import { bunCommand } from "../bun-command.ts";
import type { AgentPackage, Profile } from "../profile.ts";
import { claudeCode } from "./claude-code.ts";

const adapter: AgentPackage = {
  name: "@agentclientprotocol/claude-agent-acp",
  version: "0.101.0",
  command: (modules) => bunCommand(join(modules, adapter.name, "dist", "index.js")),
};

const program = { package: adapter, command: ["claude-agent-acp"] };

export const claude: Profile = {
  id: "claude",
  label: "Claude",
  description: "Claude Code, with the login that you have on this machine.",
  ...program,
  login: {
    variables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    probe: ["--cli", "auth", "status"],
    remedy: "Run `claude auth login` on the relay's machine, or use Claude API with a key.",
  },
  start: claudeCode(),
};
