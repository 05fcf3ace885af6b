// What the owner has decided for a project: a repository with all its worktrees, or a plain folder.
import type { Mode } from "../conversations/modes.ts";

/** Who decides on a command that no rule covers: the owner, nobody inside the agent's sandbox, or the agent's reviewer. */
export const commandPolicies = ["ask", "sandbox", "reviewer"] as const;
export type CommandPolicy = (typeof commandPolicies)[number];

export interface Project {
  /** Its folder, or `owner/name` for a repository that an agent works on elsewhere. */
  path: string;
  name: string;
  commands: CommandPolicy;
  /** The mode that the owner last chose in it. */
  mode: Mode;
}

/** What a worker must know of its project. It uses rules only to tell what to bring to the relay, which applies them. */
export interface ProjectPolicy {
  commands: CommandPolicy;
  denyRules: Pick<Rule, "pattern">[];
  /** Only with a reviewer, which would otherwise decide on what these cover. */
  allowRules?: Pick<Rule, "pattern">[];
}

/** An agent that has a sandbox and a reviewer of its own. */
export interface SandboxOffer {
  label: string;
  /** For each that would not work in this project: why, and what to do. */
  obstacles: { sandbox?: string; reviewer?: string };
}

export const ruleEffects = ["allow", "deny"] as const;

export interface Rule {
  id: string;
  project: string;
  /** A command such as `bun test *`, a host as `host:example.com`, or an MCP tool as `tool:server/name`. */
  pattern: string;
  effect: (typeof ruleEffects)[number];
  /** How many requests it has settled. */
  uses: number;
  createdAt: string;
}
