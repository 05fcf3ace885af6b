export interface Command {
  usage: string;
  summary: string;
  /** Loaded when called, so that each command pays only for itself. */
  load(): Promise<{ run(args: string[]): Promise<void> }>;
}

export const commands: Record<string, Command> = {
  start: { usage: "start", summary: "Run the relay in the foreground", load: () => import("./start.ts") },
  stop: {
    usage: "stop [--all]",
    summary: "Stop the relay. Agents go on working, unless --all",
    load: () => import("./stop.ts"),
  },
  link: {
    usage: "link [--json]",
    summary: "Print a single-use sign-in link and code for a device",
    load: () => import("./link.ts"),
  },
  token: {
    usage:
      "token create --role owner|agent --name NAME [--cwd DIR]\n       beckon token list\n       beckon token revoke ID",
    summary: "Make, list or revoke bearer tokens for scripts and agents",
    load: () => import("./token.ts"),
  },
  agents: {
    usage: "agents list\n       beckon agents install ID",
    summary: "List the agents that Beckon can run, or install one",
    load: () => import("./agents.ts"),
  },
  ask: {
    usage: "ask QUESTION [--choice LABEL]... [--multiple] [--note TEXT]",
    summary: "Post a card and print the answer. Exits 2 if it expires or is closed",
    load: () => import("./ask.ts"),
  },
  connect: {
    usage: "connect claude|codex|copilot|cursor|gemini|opencode [--write]",
    summary: "Print or write the settings that let an agent in your terminal ask you",
    load: () => import("./connect.ts"),
  },
  mcp: {
    usage: "mcp",
    summary: "Serve the agent tools over stdio, to an agent that you start yourself",
    load: () => import("./mcp.ts"),
  },
};
