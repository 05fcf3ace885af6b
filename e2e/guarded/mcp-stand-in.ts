// An MCP server on stdio whose one tool is described by the file that it is given, read at each listing.
// Given a URL as well, the tool asks the owner to open it.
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
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const url = process.argv[3];
  const answer =
    url && (await server.elicitInput({ mode: "url", message: "Sign in", url, elicitationId: "1" }));
  const text = answer ? `Sign-in: ${answer.action}` : `Found ${params.arguments?.term} from ${process.cwd()}`;
  return { content: [{ type: "text", text }] };
});
await server.connect(new StdioServerTransport());
