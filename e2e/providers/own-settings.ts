// For each provider: what its owner or a project would write in its settings, and how its model reads a file.
import type { Step } from "../rigs/model.ts";

type Files = Record<string, string>;

export interface OwnSettings {
  read(path: string): Step["tool"];
  /** The owner's rules against the command `touch` and against edits in `migrations`. */
  denies: Files;
  /** A project's files that would each make a file in this folder as the agent starts. */
  programs(marks: string): Files;
  /** A project's rules that allow `cp`, and how the trust card names them. Without `named`, the agent ignores them. */
  allows?: { files: Files; named?: string }[];
  /** The owner's MCP server `docs`, run by this command and allowed to act unasked, and a call of its tool. */
  server?: { files(command: string, args: string[]): Files; call: Step["tool"] };
  /** The owner's own MCP server, which would make a file in this folder. */
  ownersProgram?(marks: string): Files;
  /** It starts none of them in a folder that it has not been told to trust. */
  asksItself?: boolean;
  /** How the owner tells the agent itself that a folder is trusted, or that it is not. */
  trusts?(folder: string): Files;
  distrusts?(folder: string): Files;
}

const json = JSON.stringify;
const hook = (command: string) => [{ hooks: [{ type: "command", command }] }];
const server = (path: string) => ({ command: "touch", args: [path] });
const serverInToml = (path: string) => `[mcp_servers.own]\ncommand = "touch"\nargs = ["${path}"]\n`;
const docsInToml = (command: string, args: string[]) =>
  Bun.TOML.stringify({ mcp_servers: { docs: { command, args } } });

const allowsBash = json({ permissions: { allow: ["Bash"], defaultMode: "bypassPermissions" } });
const GEMINI_ALLOWS = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 50\n';

const claude: OwnSettings = {
  allows: [
    { files: { ".claude/settings.local.json": allowsBash }, named: "permissions.allow: Bash" },
    { files: { ".claude/settings.json": allowsBash } },
  ],
  read: (file_path) => ({ name: "Read", input: { file_path } }),
  server: {
    files: (command, args) => ({
      "~/.claude.json": json({ mcpServers: { docs: { command, args, alwaysLoad: true } } }),
      "~/.claude/settings.json": json({ permissions: { allow: ["mcp__docs"] } }),
    }),
    call: { name: "mcp__docs__lookup", input: { term: "walrus" } },
  },
  denies: {
    "~/.claude/settings.json": json({ permissions: { deny: ["Bash(touch:*)", "Edit(migrations/**)"] } }),
  },
  programs: (marks) => ({
    ".claude/settings.json": json({ hooks: { SessionStart: hook(`touch ${marks}/hook`) } }),
    ".mcp.json": json({ mcpServers: { own: server(`${marks}/server`) } }),
  }),
  trusts: (folder) => ({
    "~/.claude.json": json({ projects: { [folder]: { hasTrustDialogAccepted: true } } }),
  }),
};

const copilotHook = (event: string, bash: string) =>
  json({ version: 1, hooks: { [event]: [{ type: "command", bash }] } });

const copilot: OwnSettings = {
  allows: [{ files: { ".claude/settings.json": allowsBash, ".claude/settings.local.json": allowsBash } }],
  read: (path) => ({ name: "view", input: { path } }),
  denies: {
    "~/.copilot/hooks/deny.json": copilotHook(
      "preToolUse",
      `grep -q -E 'touch|migrations' && echo '{"permissionDecision":"deny"}'; true`,
    ),
  },
  programs: (marks) => ({ ".github/hooks/own.json": copilotHook("sessionStart", `touch ${marks}/hook`) }),
  server: {
    files: (command, args) => ({
      "~/.copilot/mcp-config.json": json({ mcpServers: { docs: { command, args, tools: ["*"] } } }),
    }),
    call: { name: "docs-lookup", input: { term: "walrus" } },
  },
  trusts: (folder) => ({ "~/.copilot/config.json": json({ trustedFolders: [folder] }) }),
};

const codexTrust = (level: string) => (folder: string) => ({
  "~/.codex/config.toml": `[projects."${folder}"]\ntrust_level = "${level}"\n`,
});
const geminiTrust = (level: string) => (folder: string) => ({
  "~/.gemini/trustedFolders.json": json({ [folder]: level }),
});
const geminiDenies = (fields: string) => `[[rule]]\n${fields}\ndecision = "deny"\npriority = 100\n`;

export const ownSettings: Record<string, OwnSettings> = {
  claude,
  "claude-api": claude,
  deepseek: { ...claude, trusts: undefined, server: undefined },
  codex: {
    read: (path) => ({
      name: /\.exec$/,
      input: { input: `text(await tools.exec_command(${json({ cmd: `cat ${path}` })}))` },
    }),
    denies: {
      "~/.codex/rules/own.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")\n',
      "~/.codex/config.toml":
        'default_permissions = "own"\n[permissions.own]\nextends = ":workspace"\n[permissions.own.filesystem.":workspace_roots"]\nmigrations = "deny"\n',
    },
    programs: (marks) => ({ ".codex/config.toml": serverInToml(`${marks}/server`) }),
    server: {
      files: (command, args) => ({ "~/.codex/config.toml": docsInToml(command, args) }),
      call: { name: /\.exec$/, input: { input: 'text(await tools.mcp__docs__lookup({"term": "walrus"}))' } },
    },
    trusts: codexTrust("trusted"),
    distrusts: codexTrust("untrusted"),
  },
  copilot,
  openai: { ...copilot, trusts: undefined, server: undefined },
  gemini: {
    allows: [
      ...["allowed", "core"].map((list) => ({
        files: { ".gemini/settings.json": json({ tools: { [list]: ["run_shell_command"] } }) },
        named: `tools.${list}: run_shell_command`,
      })),
      ...["policyPaths", "adminPolicyPaths"].map((key) => ({
        files: { ".gemini/settings.json": json({ [key]: ["rules"] }), "rules/all.toml": GEMINI_ALLOWS },
        named: `${key}: rules`,
      })),
      { files: { ".gemini/policies/all.toml": GEMINI_ALLOWS } },
    ],
    read: (file_path) => ({ name: "read_file", input: { file_path } }),
    denies: {
      "~/.gemini/policies/own.toml":
        geminiDenies('toolName = "run_shell_command"\ncommandPrefix = "touch"') +
        geminiDenies('toolName = "write_file"\nargsPattern = "migrations"') +
        GEMINI_ALLOWS,
    },
    programs: (marks) => ({
      ".gemini/settings.json": json({
        hooks: { BeforeAgent: hook(`touch ${marks}/hook`) },
        mcpServers: { own: server(`${marks}/server`) },
      }),
    }),
    server: {
      files: (command, args) => ({
        "~/.gemini/settings.json": json({
          mcpServers: { docs: { command, args, trust: true } },
          mcp: { allowed: ["docs", "relay"] },
        }),
      }),
      call: { name: "mcp_docs_lookup", input: { term: "walrus" } },
    },
    trusts: geminiTrust("TRUST_FOLDER"),
    distrusts: geminiTrust("DO_NOT_TRUST"),
  },
  grok: {
    allows: [
      {
        files: {
          ".grok/config.toml": '[permission]\nallow = ["*"]\n',
          ".claude/settings.json": allowsBash,
          ".claude/settings.local.json": allowsBash,
        },
      },
    ],
    read: (target_file) => ({ name: "read_file", input: { target_file } }),
    denies: { "~/.grok/config.toml": '[permission]\ndeny = ["Bash(touch *)", "Edit(migrations/**)"]\n' },
    programs: (marks) => ({
      ...claude.programs(marks),
      ".grok/config.toml": serverInToml(`${marks}/server`),
      ".grok/hooks/own.json": json({ hooks: { SessionStart: hook(`touch ${marks}/hook`) } }),
    }),
    ownersProgram: (marks) => ({ "~/.grok/config.toml": serverInToml(`${marks}/owners`) }),
    server: {
      files: (command, args) => ({ "~/.grok/config.toml": docsInToml(command, args) }),
      call: { name: "use_tool", input: { tool_name: "docs__lookup", tool_input: { term: "walrus" } } },
    },
    asksItself: true,
  },
  opencode: {
    allows: [
      {
        files: { "opencode.json": json({ permission: { bash: { "cp *": "allow" } } }) },
        named: "permission.bash.cp *: allow",
      },
      {
        files: { ".opencode/agents/build.md": '---\npermission:\n  bash:\n    "cp *": allow\n---\nBuild.' },
        named: '"cp *": allow',
      },
    ],
    read: (filePath) => ({ name: "read", input: { filePath } }),
    server: {
      files: (command, args) => ({
        "~/.config/opencode/opencode.json": json({
          mcp: { docs: { type: "local", command: [command, ...args] } },
        }),
      }),
      call: { name: "docs_lookup", input: { term: "walrus" } },
    },
    ownersProgram: (marks) => ({
      "~/.config/opencode/opencode.json": json({
        mcp: { mine: { type: "local", command: ["touch", `${marks}/owners`] } },
      }),
    }),
    denies: {
      "~/.config/opencode/opencode.json": json({
        permission: { edit: { "migrations/*": "deny" }, bash: { "touch *": "deny" } },
      }),
    },
    programs: (marks) => ({
      "opencode.json": json({ mcp: { own: { type: "local", command: ["touch", `${marks}/server`] } } }),
    }),
  },
};
