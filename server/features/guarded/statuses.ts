// Tools and loops as Settings and `beckon tools` show them.
import type { LoopStatus, SandboxStatus, ToolStatus } from "../../../shared/features/guarded.ts";
import { enforcementIn } from "./action.ts";
import { missingProgram, programOf } from "./availability.ts";
import type { Catalog } from "./definitions/catalog.ts";
import { matchesEntry, whitelists } from "./definitions/loop-file.ts";
import { declaredTouches, RELAY_TOOLS } from "./definitions/tool-file.ts";
import type { McpServers } from "./mcp-servers/servers.ts";

function loopsWith(catalog: Catalog): (tool: string) => string[] {
  const loops = catalog.loops();
  return (tool) => loops.filter(({ value }) => value && whitelists(value, tool)).map(({ name }) => name);
}

export function toolStatuses(catalog: Catalog, sandbox: SandboxStatus): ToolStatus[] {
  const loopsOf = loopsWith(catalog);
  return catalog.tools().map(({ name, file, source, value, problem }): ToolStatus => {
    if (!value) {
      return {
        name,
        file,
        source,
        description: "",
        touches: [],
        enforcement: "declared",
        loops: [],
        unavailable: problem,
      };
    }
    return {
      name: value.name,
      description: value.schema.function.description,
      source,
      file,
      touches: declaredTouches(value),
      enforcement: programOf(value) ? enforcementIn(sandbox) : "enforced",
      loops: loopsOf(value.name),
      unavailable: missingProgram(value),
    };
  });
}

export function serverToolStatuses(catalog: Catalog, servers: McpServers): ToolStatus[] {
  const loopsOf = loopsWith(catalog);
  const statusOf = (name: string, description = ""): ToolStatus => ({
    name,
    description,
    source: "mcp",
    touches: ["mcp"],
    enforcement: "declared",
    loops: loopsOf(name),
  });
  return [
    ...[...servers.problems()].map(([server, unavailable]) => ({
      ...statusOf(`mcp_${server}_*`),
      unavailable,
    })),
    ...servers
      .tools()
      .map(({ name, listed, isTrusted }) => ({ ...statusOf(name, listed.description), changed: !isTrusted })),
  ];
}

export function loopStatuses(catalog: Catalog): LoopStatus[] {
  const tools = [...RELAY_TOOLS, ...catalog.tools().map(({ name, value }) => value?.name ?? name)];
  const isUnknown = (entry: string): boolean =>
    !entry.startsWith("mcp_") && !tools.some((tool) => matchesEntry(entry, tool));
  return catalog.loops().map(({ name, file, source, value, problem }) => ({
    name,
    file,
    source,
    description: value?.description,
    unavailable: problem,
    unknownTools: source === "own" && value ? value.toolWhitelist.filter(isUnknown) : [],
  }));
}
