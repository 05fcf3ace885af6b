import { findProgram } from "../../platform/processes/programs.ts";
import type { DeclaredTool } from "./definitions/catalog.ts";

export function programOf({ handler }: DeclaredTool): string | undefined {
  if (handler.type === "builtin" && handler.name.startsWith("git")) return "git";
  return handler.type === "exec" ? handler.bin : undefined;
}

/** What to tell the owner if the tool's program is not installed. */
export function missingProgram(tool: DeclaredTool, project?: string): string | undefined {
  const program = programOf(tool);
  if (!program || findProgram(program, project)) return undefined;
  return `${program} is not on the relay's PATH. Install it, and the tool is offered.`;
}
