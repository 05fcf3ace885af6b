// For each agent: the files of a folder from which it takes programs and allow rules, and where it notes its trust.
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { readText } from "../../platform/files/text-file.ts";
import {
  isPulledIn,
  readAgentSettings,
  realOrGiven,
  type SettingsSource,
  withAncestors,
} from "./folder-settings.ts";
import { type Environment, type FolderTrust, inHome } from "./profile.ts";

const CLAUDE_SETTINGS = ".claude/settings{,.local}.json";
const CLAUDE_HELPERS = [
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "otelHeadersHelper",
  "proxyAuthHelper",
];

const claudeProjects = z.object({
  projects: z.record(z.string(), z.object({ hasTrustDialogAccepted: z.boolean().optional() })).default({}),
});

export const claudeTrust: FolderTrust = {
  sources: [
    // A variable such as BASH_ENV or ANTHROPIC_BASE_URL does as much as a hook.
    {
      files: CLAUDE_SETTINGS,
      keys: ["hooks", "enabledPlugins", "env", ...CLAUDE_HELPERS],
      // In its sandbox, commands run unasked.
      allowKeys: ["sandbox.enabled"],
    },
    // Claude ignores the allow rules in `settings.json` of an untrusted folder, but always obeys those in
    // this file.
    { files: ".claude/settings.local.json", keys: [], allowKeys: ["permissions.allow"] },
    { files: ".mcp.json", keys: ["mcpServers"] },
    {
      files: ".claude/{agents,commands}/**/*.md",
      keys: ["hooks", "mcpServers"],
      allowKeys: ["permissionMode"],
    },
    { files: ".claude/skills/*/SKILL.md", keys: ["hooks"] },
  ],
  own(env, folders) {
    const { projects } = readAgentSettings(
      join(env.CLAUDE_CONFIG_DIR ?? inHome(env), ".claude.json"),
      claudeProjects,
    );
    return folders.some((folder) => projects[folder]?.hasTrustDialogAccepted) ? "trusted" : undefined;
  },
};

const codexProjects = z.object({
  projects: z.record(z.string(), z.object({ trust_level: z.string().optional() })).default({}),
});

export function codexFolder(env: Environment): string {
  return env.CODEX_HOME ?? inHome(env, ".codex");
}

/** Codex's ACP adapter treats every folder as trusted, so Beckon checks Codex's own list. */
export const codexTrust: FolderTrust = {
  sources: [
    { files: ".codex/config.toml", keys: ["mcp_servers", "hooks", "notify", "plugins"] },
    { files: ".codex/hooks.json", keys: ["hooks"] },
    { files: ".codex/rules/*.rules" },
  ],
  own(env, folders) {
    const file = join(codexFolder(env), "config.toml");
    const { projects } = codexProjects.parse(Bun.TOML.parse(readText(file)));
    const levels = new Map(
      Object.entries(projects).map(([path, entry]) => [realOrGiven(path), entry.trust_level]),
    );
    const level = folders.map((folder) => levels.get(folder)).find(Boolean);
    if (!level) return undefined;
    return level === "trusted" ? "trusted" : "distrusted";
  },
};

const folderList = z.array(z.string()).default([]);

/** Copilot does not start an untrusted folder's MCP servers, but it does run its hooks. */
export const copilotTrust: FolderTrust = {
  sources: [
    { files: ".github/hooks/**/*.json", keys: ["hooks"] },
    { files: ".github/copilot/settings{,.local}.json", keys: ["hooks", "enabledPlugins"] },
    { files: ".github/agents/*.md", keys: ["hooks", "mcp-servers"] },
    { files: CLAUDE_SETTINGS, keys: ["hooks", "enabledPlugins"] },
  ],
  own(env, [cwd = ""]) {
    const file = join(env.COPILOT_HOME ?? inHome(env, ".copilot"), "config.json");
    const lists = readAgentSettings(
      file,
      z.object({ trustedFolders: folderList, trusted_folders: folderList }),
    );
    const trusted = Object.values(lists).flat().map(realOrGiven);
    return withAncestors(cwd).some((folder) => trusted.includes(folder)) ? "trusted" : undefined;
  },
};

export const cursorTrust: FolderTrust = {
  sources: [
    { files: ".cursor/hooks.json", keys: ["hooks"] },
    { files: ".cursor/mcp.json", keys: ["mcpServers"] },
    { files: ".cursor/cli.json", keys: [], allowKeys: ["permissions.allow"] },
    { files: CLAUDE_SETTINGS, keys: ["hooks"] },
  ],
};

export function geminiFolder(env: Environment): string {
  return join(env.GEMINI_CLI_HOME ?? inHome(env), ".gemini");
}

export const geminiTrust: Required<FolderTrust> = {
  sources: [
    {
      files: ".gemini/settings.json",
      keys: [
        "hooks",
        "mcpServers",
        "mcp.serverCommand",
        "tools.discoveryCommand",
        "tools.callCommand",
        "tools.sandbox",
      ],
      allowKeys: ["tools.allowed", "tools.core", "mcp.allowed", "policyPaths", "adminPolicyPaths"],
    },
    { files: ".gemini/agents/*.md", keys: ["mcp_servers", "mcpServers"] },
    { files: ".gemini/.env" },
  ],
  /** As in Gemini, the longest rule that covers the folder wins. */
  own(env, [cwd = ""]) {
    const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(geminiFolder(env), "trustedFolders.json");
    const rules = Object.entries(readAgentSettings(file, z.record(z.string(), z.string())));
    const longestFirst = rules.toSorted(([a], [b]) => b.length - a.length);
    const covers = ([path, level]: [string, string]): boolean =>
      withAncestors(cwd).includes(realOrGiven(resolve(level === "TRUST_PARENT" ? dirname(path) : path)));
    const [, level] = longestFirst.find(covers) ?? [];
    if (!level) return undefined;
    return level === "DO_NOT_TRUST" ? "distrusted" : "trusted";
  },
  hasSafeMode: true,
};

const OPENCODE_SETTINGS = {
  keys: ["mcp", "plugin", "lsp", "formatter", "shell", "provider.*.npm"],
  allowKeys: ["permission", "agent.*.permission", "mode.*.permission"],
};

export const opencodeTrust: FolderTrust = {
  sources: [
    { files: "opencode.json", ...OPENCODE_SETTINGS },
    { files: "opencode.jsonc", ...OPENCODE_SETTINGS },
    { files: ".opencode/opencode.json{,c}", ...OPENCODE_SETTINGS },
    { files: ".opencode/{agent,agents,mode,modes}/**/*.md", keys: [], allowKeys: ["permission"] },
    { files: ".opencode/{plugin,plugins,tool,tools}/*.{js,ts}" },
  ],
};

/**
 * Every agent's sources. Used for agents from config.json, and to list on the trust card all that could run.
 */
export const anyAgentsTrust: FolderTrust = {
  sources: [claudeTrust, codexTrust, copilotTrust, cursorTrust, geminiTrust, opencodeTrust].flatMap(
    ({ sources }) => sources,
  ),
};

/**
 * These need no trust card, because agents load them only from a folder that they trust or from the owner's
 * home. Edits to them still count as edits to settings.
 */
const OTHER_SOURCES: SettingsSource[] = [
  { files: ".grok/config.toml", keys: ["mcp_servers", "hooks"] },
  { files: ".grok/hooks/*.json", keys: ["hooks"] },
  { files: ".github/{mcp,lsp}.json", keys: ["mcpServers", "lspServers"] },
  { files: ".copilot/hooks/*.json", keys: ["hooks"] },
  { files: ".config/opencode/opencode.json{,c}", ...OPENCODE_SETTINGS },
];

/**
 * Whether this is a settings file whose path has no dot-name, and which the dot-path rule therefore misses.
 */
export function isSettingsName(path: string): boolean {
  return /^opencode\.jsonc?$/.test(basename(path).normalize("NFKC").toLowerCase());
}

/** Whether some agent's settings, of the project in `cwd` or the owner's own, pull in this real path. */
export function isPulledIntoSettings(cwd: string, path: string): boolean {
  const folders = new Set([...withAncestors(dirname(path)), ...withAncestors(cwd), homedir()]);
  return isPulledIn(path, cwd, [...folders], [...anyAgentsTrust.sources, ...OTHER_SOURCES]);
}
