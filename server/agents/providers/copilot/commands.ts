import type { CopilotSession } from "@github/copilot-sdk";
import type { DriverHost } from "../driver.ts";

/** The other built-in commands need a terminal, or would change permissions regardless of Beckon's mode. */
const OFFERED = [
  "compact",
  "context",
  "env",
  "fleet",
  "init",
  "research",
  "review",
  "security-review",
  "usage",
];

/** Expands a slash command into its prompt, or runs it and returns undefined if it needs no model. */
export type Expand = (message: string) => Promise<string | undefined>;

/** Lists the session's slash commands to the host. */
export async function offerCommands({ rpc }: CopilotSession, host: DriverHost): Promise<Expand> {
  const commands = (await rpc.commands.list()).commands
    .filter(({ name, kind }) => kind === "skill" || OFFERED.includes(name))
    .map(({ name, description, input }) => ({ name, description, hint: input?.hint }));
  host.emit({ type: "facts", facts: { commands } });

  return async (message) => {
    const [, name, input] = /^\s*\/(\S+)\s*(.*)$/s.exec(message) ?? [];
    if (name === undefined || !commands.some((command) => command.name === name)) return message;
    const result = await rpc.commands.invoke({ name, input });
    if (result.kind === "agent-prompt") return result.prompt;
    let text = `/${name} works only in Copilot's own terminal program.`;
    if (result.kind === "text") text = Bun.stripANSI(result.text);
    if (result.kind === "completed") text = result.message ?? `/${name} is done.`;
    host.emit({ type: "notice", level: "info", text });
    return undefined;
  };
}
