import { join } from "node:path";
import { bunCommand } from "../../../platform/processes/bun-command.ts";
import { acp, acpArchive, acpModels } from "../acp/dialect.ts";
import type { StartDriver } from "../driver.ts";
import { claudeTrust } from "../folder-trust.ts";
import { type AgentPackage, apiKey, endpoint, type Profile, remedyBySignIn } from "../profile.ts";
import { claudeAccountIn } from "./claude-account.ts";
import { runsHooks } from "./claude-settings.ts";

const adapter: AgentPackage = {
  name: "@agentclientprotocol/claude-agent-acp",
  version: "0.117.1",
  command: (modules) => bunCommand(join(modules, adapter.name, "dist", "index.js")),
};

/** Reading a history opens it, which must start no hook and no MCP server. */
const READING = { strictMcpConfig: true, settingSources: [], settings: { disableAllHooks: true } };

/** The person's own settings may hold their login, and narrow the models. */
function claudeModels(settingSources: "user"[]): Profile["listModels"] {
  const options = { ...READING, settingSources, persistSession: false };
  return acpModels(() => ({ meta: { claudeCode: { options } } }));
}

function claudeCode({ ownAccount = false } = {}): StartDriver {
  return acp(async (options) => (await import("../dialects/claude.ts")).createDialect(options, ownAccount));
}

const program = {
  package: adapter,
  command: ["claude-agent-acp"],
  guardable: true,
  limits: { takesHeadStart: true },
  folderTrust: claudeTrust,
  sandbox: {
    needs: ["bwrap", "socat"],
    note:
      "[Commands run in a sandbox, with no need for the owner's approval. Nothing can reach a server that is started in it: " +
      "not the owner, not a preview, not your next command. So start a server, and any command that must reach one on " +
      "this machine, with dangerouslyDisableSandbox, which asks the owner. Do the same for git commands that write its config " +
      "(tracking branches, renames, remotes) or that change .vscode, .idea or .claude: in the sandbox they fail halfway.]",
  },
  asksOnDemand: runsHooks,
  archive: acpArchive(() => ({ meta: { claudeCode: { options: READING } } })),
  terminal: ({ command }, sessionId) => [...command, "--cli", "--resume", sessionId],
} satisfies Partial<Profile>;

export const claude: Profile = {
  id: "claude",
  label: "Claude",
  description: "Claude Code, with the login that you have on this machine.",
  ...program,
  login: {
    variables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    probe: { command: ({ command }) => [...command, "--cli", "auth", "status"], read: (code) => code !== 1 },
    signIn: { command: ({ command }) => [...command, "--cli", "auth", "login"] },
    remedy: remedyBySignIn("claude", "Or use Claude API, with a key."),
  },
  shellAccount: claudeAccountIn,
  listModels: claudeModels(["user"]),
  start: claudeCode(),
};

const withKey = {
  ...program,
  login: { remedy: "Check its API key in Settings." },
  listModels: claudeModels([]),
  start: claudeCode({ ownAccount: true }),
};

export const claudeApi: Profile = {
  id: "claude-api",
  label: "Claude API",
  description: "Claude Code, billed to an Anthropic API key. The one to use for unattended work.",
  ...withKey,
  fields: [
    apiKey("ANTHROPIC_API_KEY", { required: true }),
    endpoint("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
  ],
};

/** Left alone, a sub-agent that asks for "opus" or "haiku" would get whichever model DeepSeek maps that to. */
const MAIN_ALIASES = [
  "ANTHROPIC_DEFAULT_OPUS_MODEL",
  "ANTHROPIC_DEFAULT_SONNET_MODEL",
  "ANTHROPIC_DEFAULT_FABLE_MODEL",
  "CLAUDE_CODE_SUBAGENT_MODEL",
];
const FAST_ALIAS = "ANTHROPIC_DEFAULT_HAIKU_MODEL";

export const deepseek: Profile = {
  id: "deepseek",
  label: "DeepSeek",
  description: "Claude Code on DeepSeek's models, with a DeepSeek API key.",
  ...withKey,
  fields: [
    apiKey("ANTHROPIC_AUTH_TOKEN", { required: true }),
    endpoint("ANTHROPIC_BASE_URL", "https://api.deepseek.com/anthropic"),
    { name: "model", label: "Model", kind: "text", variable: "ANTHROPIC_MODEL", fallback: "deepseek-flash" },
    {
      name: "fastModel",
      label: "Fast model",
      kind: "text",
      variable: FAST_ALIAS,
      fallback: "deepseek-flash",
    },
  ],
  env: ({ env, folder }) => ({
    ...Object.fromEntries(MAIN_ALIASES.map((name) => [name, env.ANTHROPIC_MODEL ?? ""])),
    // A folder of its own, so that the person's Claude login is never sent to another company.
    CLAUDE_CONFIG_DIR: join(folder, "claude"),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  }),
};
