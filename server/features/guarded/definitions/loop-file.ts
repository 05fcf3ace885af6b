import * as z from "zod";

const names = z.array(z.string().trim().min(1));

export const loopFileSchema = z
  .strictObject({
    $schema: z.string().optional(),
    extends: z.string().optional().describe("A shipped loop, to whose tools this one adds"),
    description: z.string().optional(),
    prompt: z.string().trim().min(1).optional(),
    model: z
      .union([z.string().min(1), z.record(z.string(), z.string().min(1)), z.null()], {
        error: "expected a model, or a model for each provider",
      })
      .optional(),
    toolWhitelist: names.describe("Names of tools. A * stands for any characters"),
    grantedServers: names.default([]).describe("MCP servers whose tools run without a card"),
  })
  .refine((file) => file.prompt || file.extends, {
    path: ["prompt"],
    error: 'expected the instructions for the agent, or "extends"',
  });
export type LoopFile = z.infer<typeof loopFileSchema>;

export interface Loop extends Omit<LoopFile, "prompt"> {
  name: string;
  prompt: string;
}

export function extend(base: LoopFile | undefined, own: LoopFile, name: string): Loop {
  return {
    ...base,
    ...own,
    name,
    prompt: own.prompt ?? base?.prompt ?? "",
    toolWhitelist: [...(base?.toolWhitelist ?? []), ...own.toolWhitelist],
  };
}

export function matchesEntry(entry: string, tool: string): boolean {
  return entry.includes("*") ? new Bun.Glob(entry).match(tool) : entry === tool;
}

export function whitelists({ toolWhitelist, grantedServers }: Loop, tool: string): boolean {
  const entries = [...toolWhitelist, ...grantedServers.map((server) => `mcp_${server}_*`)];
  return entries.some((entry) => matchesEntry(entry, tool));
}

export function modelOf({ model }: Loop, provider: string): string | undefined {
  return typeof model === "string" ? model : model?.[provider];
}
