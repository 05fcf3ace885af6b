// An MCP server on stdio whose one tool is described by the file that it is given, read at each listing.
import { readFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new Server({ name: "stand-in", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [
    {
      name: "lookup",
      description: readFileSync(process.argv[2] ?? "", "utf8"),
      inputSchema: { type: "object", properties: { term: { type: "string" } }, required: ["term"] },
      annotations: { readOnlyHint: true },
    },
  ],
}));
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
  content: [{ type: "text", text: `Found ${params.arguments?.term} from ${process.cwd()}` }],
}));
await server.connect(new StdioServerTransport());
