// The terminal programs that have hooks: where each keeps its files, and what each of its hook events means.
import { homedir } from "node:os";
import { join } from "node:path";
import { readIfThere } from "./mailbox.ts";

export const HOOKED_AGENTS = ["claude", "codex", "copilot", "gemini"] as const;
export type HookedAgent = (typeof HOOKED_AGENTS)[number];

/** `asks` is a request that a hook can answer. `waits` is a prompt that only the terminal can. */
export type Moment = "starts" | "works" | "asks" | "waits" | "finishes" | "fails" | "ends";

interface Hooks {
  /** Its settings and histories. */
  folder(env: NodeJS.ProcessEnv): string;
  /** The file in that folder which lists hooks. */
  file: string;
  events: Record<string, Moment>;
  /** The arguments with which it runs for a script or an editor, and has no terminal. */
  unattended: RegExp;
}

export const hooksOf: Record<HookedAgent, Hooks> = {
  claude: {
    folder: (env) => env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), ".claude"),
    file: "settings.json",
    events: {
      SessionStart: "starts",
      UserPromptSubmit: "works",
      PermissionRequest: "asks",
      Stop: "finishes",
      StopFailure: "fails",
      SessionEnd: "ends",
    },
    unattended: /^(-p|--print|--output-format)(=|$)/,
  },
  codex: {
    folder: (env) => env.CODEX_HOME || join(env.HOME ?? homedir(), ".codex"),
    file: "hooks.json",
    events: {
      SessionStart: "starts",
      UserPromptSubmit: "works",
      PermissionRequest: "asks",
      Stop: "finishes",
      SessionEnd: "ends",
    },
    unattended: /^(exec|e|review|mcp-server)$/,
  },
  copilot: {
    folder: (env) => env.COPILOT_HOME || join(env.HOME ?? homedir(), ".copilot"),
    file: join("hooks", "beckon.json"),
    events: {
      sessionStart: "starts",
      userPromptSubmitted: "works",
      permissionRequest: "asks",
      notification: "waits",
      agentStop: "finishes",
      sessionEnd: "ends",
    },
    unattended: /^(-p|--prompt|--acp|--headless|--server)(=|$)/,
  },
  gemini: {
    folder: (env) => join(env.GEMINI_CLI_HOME || (env.HOME ?? homedir()), ".gemini"),
    file: "settings.json",
    events: {
      SessionStart: "starts",
      BeforeAgent: "works",
      Notification: "waits",
      AfterAgent: "finishes",
      SessionEnd: "ends",
    },
    unattended: /^(-p|--prompt|--acp|--experimental-acp)(=|$)/,
  },
};

export interface ClaudeStatus {
  sessionId?: string;
  status?: string;
  waitingFor?: string;
  statusUpdatedAt?: number;
}

/** Claude runs no hook when its own prompt is answered or a turn is interrupted, but keeps this file up to date. */
export function claudeStatus(folder: string, pid: number): ClaudeStatus | undefined {
  const text = readIfThere(join(folder, "sessions", `${pid}.json`));
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    // Claude is in the middle of writing it.
    return undefined;
  }
}
