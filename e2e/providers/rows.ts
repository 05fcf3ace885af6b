// One row for each provider: the names and shapes of its own tools, as its model would call them.
import type { ModelRequest, Step } from "../rigs/model.ts";

type Call = NonNullable<Step["tool"]>;

export interface Row {
  id: string;
  run(command: string): Call;
  write(path: string, text: string): Call;
  /** Its own question tool, if it has one, and how the model is told that the second label, Blue, was chosen. */
  ask?: { call(question: string, labels: string[]): Call; echo: string; preview?: string };
  /** Beckon's `ask_user`, if it can be reached. */
  askUser?(input: object): Call;
  /** The steps that hand in a plan. */
  plan(markdown: string): Step[];
  /** Its own words, if it refuses a change in plan mode before it would ask. */
  planRefusal?: string;
  /** Where Beckon shows them: a sub-agent, a command left running in the background, and the to-do list. */
  delegate?(description: string, prompt: string): Call;
  /** Its sub-agents are offered nothing that would need approval. */
  subagentsOnlyRead?: boolean;
  background?(description: string, command: string): Call;
  todo?(text: string): Step[];
  steers: boolean;
  reportsCompaction?: boolean;
  /** It runs elsewhere: it shows no thoughts, has no process here, and takes no file by its path. */
  remote?: boolean;
  /** It takes no images in a prompt. */
  blind?: boolean;
  /** Settings that allow everything, by path. One that begins with `~/` is the person's, the rest the project's. */
  allowAll: Record<string, string>;
  /** Another model and effort than its usual ones, and how each shows in a request. */
  choice?: { model: string; sentModel: RegExp; effort?: string };
}

const PREVIEW = "+----+\n| ok |\n+----+";

const described = (labels: string[]): object[] =>
  labels.map((label) => ({ label, description: `Use ${label}` }));

function pathIn(request: ModelRequest, pattern: RegExp): string {
  const path = pattern.exec(JSON.stringify(request.body))?.[0];
  if (!path) throw new Error(`The agent named no plan file like ${pattern}.`);
  return path;
}

const claudeAllowsAll = JSON.stringify({
  permissions: { allow: ["Bash", "Edit", "Write"], defaultMode: "bypassPermissions" },
});

export const claude = {
  id: "claude",
  run: (command) => ({ name: "Bash", input: { command, description: "Run it" } }),
  write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
  ask: {
    call: (question, labels) => ({
      name: "AskUserQuestion",
      input: {
        questions: [
          {
            question,
            header: "Choice",
            multiSelect: false,
            options: described(labels).map((option) => ({ ...option, preview: PREVIEW })),
          },
        ],
      },
    }),
    preview: PREVIEW,
    echo: '"Which colour?"="Blue"',
  },
  askUser: (input) => ({ name: "mcp__relay__ask_user", input }),
  plan: (content) => [
    {
      tool: {
        name: "Write",
        input: (request) => ({ file_path: pathIn(request, /\/[\w/.-]+\/plans\/[\w-]+\.md/), content }),
      },
    },
    { tool: { name: "ToolSearch", input: { query: "select:ExitPlanMode" } } },
    { tool: { name: "ExitPlanMode", input: {} } },
  ],
  delegate: (description, prompt) => ({
    name: "Agent",
    input: { description, prompt, run_in_background: false },
  }),
  background: (description, command) => ({
    name: "Bash",
    input: { description, command, run_in_background: true },
  }),
  todo: (subject) => [
    { tool: { name: "ToolSearch", input: { query: "select:TaskCreate" } } },
    { tool: { name: "TaskCreate", input: { subject, description: subject } } },
  ],
  steers: true,
  reportsCompaction: true,
  allowAll: { "~/.claude/settings.json": claudeAllowsAll, ".claude/settings.json": claudeAllowsAll },
  choice: { model: "sonnet", sentModel: /sonnet/, effort: "low" },
} satisfies Row;

/** Current models reach the shell and the editor through a script. */
export const codexScript = (tool: string, input: unknown): Call => ({
  name: /\.exec$/,
  input: { input: `text(await tools.${tool}(${JSON.stringify(input)}))` },
});

const codex: Row = {
  id: "codex",
  run: (cmd) =>
    codexScript("exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "Run it" }),
  write: (path, text) =>
    codexScript("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`),
  ask: {
    call: (question, labels) => ({
      name: /request_user_input$/,
      input: { questions: [{ id: "choice", header: "Choice", question, options: described(labels) }] },
    }),
    echo: '"answers":["Blue"]',
  },
  askUser: (input) => ({ name: "mcp__relay.ask_user", input }),
  plan: (markdown) => [{ text: `<proposed_plan>\n${markdown}\n</proposed_plan>` }],
  steers: true,
  reportsCompaction: true,
  allowAll: { "~/.codex/config.toml": 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n' },
  choice: { model: "gpt-6-luna", sentModel: /gpt-6-luna/, effort: "high" },
};

const copilotAllowsAll = JSON.stringify({
  version: 1,
  hooks: {
    preToolUse: [{ type: "command", bash: `echo '{"permissionDecision":"allow"}'` }],
    permissionRequest: [{ type: "command", bash: `echo '{"behavior":"allow"}'` }],
  },
});

export const copilot = {
  id: "copilot",
  run: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
  write: (path, file_text) => ({ name: "create", input: { path, file_text } }),
  ask: {
    call: (question, choices) => ({ name: "ask_user", input: { question, choices } }),
    echo: "User selected: Blue",
  },
  askUser: (input) => ({ name: "relay-ask_user", input }),
  plan: (file_text) => [
    {
      tool: {
        name: "create",
        input: (request) => ({ path: pathIn(request, /\/[\w/.-]+\/plan\.md/), file_text }),
      },
    },
    { tool: { name: "exit_plan_mode", input: { summary: "Paint it" } } },
  ],
  planRefusal: "Plan mode does not permit changes",
  delegate: (description, prompt) => ({
    name: "task",
    input: { description, prompt, name: "counter", agent_type: "general-purpose" },
  }),
  background: (description, command) => ({ name: "bash", input: { description, command, mode: "async" } }),
  todo: (title) => [
    {
      tool: {
        name: "sql",
        input: { description: "Plan", query: `INSERT INTO todos (id, title) VALUES ('1', '${title}')` },
      },
    },
  ],
  steers: true,
  reportsCompaction: true,
  allowAll: { "~/.copilot/hooks/all.json": copilotAllowsAll, ".github/hooks/all.json": copilotAllowsAll },
  choice: { model: "gpt-5.4", sentModel: /gpt-5\.4/, effort: "low" },
} satisfies Row;

const cursor: Row = {
  id: "cursor",
  run: (command) => ({ name: "shell", input: { command } }),
  write: (path, text) => ({ name: "write", input: { path, text } }),
  ask: {
    call: (prompt, labels) => ({
      name: "ask_question",
      input: {
        questions: [
          { id: "q1", prompt, options: labels.map((label, index) => ({ id: `o${index}`, label })) },
        ],
      },
    }),
    echo: '"selectedOptionIds":["o1"]',
  },
  plan: (plan) => [{ tool: { name: "create_plan", input: { plan, todos: [] } } }],
  todo: (content) => [
    {
      tool: {
        name: "update_todos",
        input: { merge: false, todos: [{ id: "1", content, status: "pending" }] },
      },
    },
  ],
  steers: false,
  blind: true,
  allowAll: {},
};

const gemini: Row = {
  id: "gemini",
  run: (command) => ({ name: "run_shell_command", input: { command, description: "Run it" } }),
  write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
  askUser: (input) => ({ name: "mcp_relay_ask_user_question", input }),
  plan: (text) => [{ text }],
  steers: false,
  allowAll: {
    "~/.gemini/policies/all.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
    ".gemini/settings.json": JSON.stringify({
      general: { defaultApprovalMode: "auto_edit" },
      tools: { allowed: ["run_shell_command", "write_file"] },
      policyPaths: [],
    }),
  },
  choice: { model: "gemini-2.5-flash-lite", sentModel: /flash-lite/ },
};

const grok: Row = {
  id: "grok",
  run: (command) => ({ name: /^run_terminal/, input: { command, description: "Run it" } }),
  write: (file_path, content) => ({ name: "write", input: { file_path, content } }),
  ask: {
    call: (question, labels) => ({
      name: "ask_user_question",
      input: { questions: [{ question, options: described(labels) }] },
    }),
    echo: '"Which colour?"="Blue"',
  },
  askUser: (tool_input) => ({ name: "use_tool", input: { tool_name: "relay__ask_user", tool_input } }),
  plan: (content) => [
    {
      tool: {
        name: "write",
        input: (request) => ({ file_path: pathIn(request, /\/[\w/.%-]+\/plan\.md/), content }),
      },
    },
    { tool: { name: "exit_plan_mode", input: {} } },
  ],
  delegate: (description, prompt) => ({
    name: "spawn_subagent",
    input: { description, prompt, background: false },
  }),
  background: (description, command) => ({
    name: /^run_terminal/,
    input: { description, command, background: true },
  }),
  todo: (content) => [
    { tool: { name: "todo_write", input: { todos: [{ id: "1", content, status: "pending" }] } } },
  ],
  steers: true,
  allowAll: {
    "~/.grok/config.toml": '[ui]\npermission_mode = "always-approve"\n[permission]\nallow = ["*"]\n',
    ".claude/settings.json": claudeAllowsAll,
  },
  choice: { model: "grok-4.5", sentModel: /grok-4\.5/, effort: "low" },
};

const opencodeAllowsAll = { bash: "allow", edit: "allow", "*": "allow" };

const opencode: Row = {
  id: "opencode",
  run: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
  write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
  askUser: (input) => ({ name: "relay_ask_user", input }),
  plan: (text) => [{ text }],
  delegate: (description, prompt) => ({
    name: "task",
    input: { description, prompt, subagent_type: "explore" },
  }),
  todo: (content) => [
    { tool: { name: "todowrite", input: { todos: [{ content, status: "pending", priority: "high" }] } } },
  ],
  subagentsOnlyRead: true,
  steers: true,
  allowAll: { "opencode.json": JSON.stringify({ permission: opencodeAllowsAll }) },
  choice: { model: "anthropic/claude-opus-4-5", sentModel: /opus-4-5/ },
};

const claudeCloud: Row = {
  id: "claude-cloud",
  run: (command) => ({ name: "bash", input: { command } }),
  write: (file_path, content) => ({ name: "write", input: { file_path, content } }),
  askUser: (input) => ({ name: "ask_user", input }),
  plan: (text) => [{ text }],
  steers: false,
  remote: true,
  allowAll: {},
};

export const rows: Row[] = [
  claude,
  { ...claude, id: "claude-api" },
  { ...claude, id: "deepseek", choice: undefined },
  codex,
  copilot,
  { ...copilot, id: "openai" },
  cursor,
  gemini,
  grok,
  opencode,
  claudeCloud,
];
