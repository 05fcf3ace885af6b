// The client of one configured MCP server. Loaded at first use.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { baseEnvironment } from "../../../agents/providers/environment.ts";
import type { McpServerConfig } from "../../../platform/config/schema.ts";
import { VERSION } from "../../../platform/config/version.ts";
import { findProgram } from "../../../platform/processes/programs.ts";
import type { ActionResult } from "../action.ts";

const LISTING = { timeout: 30_000 };
const CALL_LIMIT_MS = 600_000;
const MOST_TOOLS = 500;

export interface ServerTool {
  name: string;
  description?: string;
  inputSchema: Record<string, unknown>;
}

export type Connection = Awaited<ReturnType<typeof connect>>;

export async function connect(settings: McpServerConfig, onClose: () => void) {
  const client = new Client({ name: "beckon", version: VERSION });
  client.onclose = onClose;
  await client.connect(transportOf(settings), LISTING);

  return {
    async list(): Promise<ServerTool[]> {
      const found: ServerTool[] = [];
      let cursor: string | undefined;
      do {
        const page = await client.listTools({ cursor }, LISTING);
        // Hints such as `readOnlyHint` are dropped, because nothing checks that the server's claims are true.
        found.push(
          ...page.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
        );
        cursor = page.tools.length > 0 ? page.nextCursor : undefined;
      } while (cursor && found.length < MOST_TOOLS);
      return found;
    },
    async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<ActionResult> {
      const answer = await client.callTool({ name, arguments: input }, undefined, {
        signal,
        timeout: CALL_LIMIT_MS,
      });
      const { content, structuredContent, isError } = CallToolResultSchema.parse(answer);
      const texts = content.map((part) => {
        if (part.type === "text") return part.text;
        if (part.type === "resource_link") return part.uri;
        return part.type === "resource" && "text" in part.resource
          ? part.resource.text
          : `[${part.type} left out]`;
      });
      return { text: texts.join("\n") || JSON.stringify(structuredContent ?? {}), isError };
    },
    close: (): Promise<void> => client.close(),
  };
}

function transportOf({ url, headers, command = [], env }: McpServerConfig): Transport {
  if (url) return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  const [name = "", ...args] = command;
  const program = findProgram(name);
  if (!program) throw new Error(`"${name}" was not found`);
  // Never start it in a project, where Bun and npx would run what an agent has written.
  const cwd = "/";
  return new StdioClientTransport({
    command: program,
    args,
    cwd,
    env: { ...baseEnvironment(), ...env },
    stderr: "ignore",
  });
}
