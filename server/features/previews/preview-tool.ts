import * as z from "zod";
import type { Tool, ToolResult } from "../../../shared/agents/tool.ts";
import {
  type LaneStatus,
  type Preview,
  reachInWords,
  targetInWords,
} from "../../../shared/features/previews.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { lifetime, type Publisher, requestFields } from "./publisher.ts";
import type { Registry } from "./registry.ts";

const inputSchema = z.object({
  action: z.enum(["create", "list", "close"]),
  port: requestFields.port.describe("create: the local port of a server that you run"),
  dir: requestFields.dir.describe("create, in place of port: a folder inside your working folder"),
  host: requestFields.host.describe("Leave it out: only this machine's loopback can be published"),
  label: requestFields.label.describe("create: a short name for the owner"),
  expires_in_seconds: lifetime.describe("create: close the link by itself after this long"),
  token: z.string().max(200).optional().describe("close: which one, if several are open"),
});
type Input = z.infer<typeof inputSchema>;

export interface PreviewToolOptions {
  publisher: Publisher;
  registry: Registry;
  status(): LaneStatus;
}

export function createPreviewTool({ publisher, registry, status }: PreviewToolOptions): Tool<Input> {
  async function create(input: Input, conversationId: string): Promise<ToolResult> {
    const request = { ...input, expiresInSeconds: input.expires_in_seconds };
    const target = await publisher.check(conversationId, request);
    const preview = publisher.get(registry.open(conversationId, target, request));
    const advice = [
      "The owner sees it in the conversation. Warn them that the link needs no sign-in.",
      preview.link?.reach === "machine" &&
        "For a phone, they must give the lane an address in Settings → Previews.",
      !preview.online &&
        "Nothing listens on that port yet. Start the server in the background and leave it running. If it runs in a sandbox, nothing can reach it: start it outside.",
    ];
    const text = [inWords(preview), ...advice.filter(Boolean)].join("\n");
    return { text, structured: { ok: true, ...summaryOf(preview) } };
  }

  function list(conversationId: string): ToolResult {
    const lane = status();
    const previews = publisher.list(conversationId);
    const lines = previews.length > 0 ? previews.map(inWords) : ["This conversation has no open preview."];
    const problem = lane.running ? undefined : lane.problem;
    return {
      text: [...lines, problem].join("\n").trim(),
      structured: { ok: true, enabled: lane.running, previews: previews.map(summaryOf), problem },
    };
  }

  function close(conversationId: string, token?: string): ToolResult {
    const own = registry.list(conversationId);
    const [preview, another] = token ? own.filter((each) => each.token === token) : own;
    if (!preview || another) {
      const problem = another ? "Several previews are open: give a token." : "You have no such open preview.";
      throw new Refusal("not_found", [problem, ...publisher.list(conversationId).map(inWords)].join("\n"));
    }
    registry.close(preview);
    return {
      text: `Closed “${preview.label}”. Its link no longer works. No server was stopped.`,
      structured: { ok: true, closed: { token: preview.token, label: preview.label } },
    };
  }

  return {
    name: "preview",
    description:
      "Give the owner a link to a local dev server (port) or a folder of static files (dir), since their " +
      "phone cannot open localhost. Run the server yourself, unmodified: it is served at the root of its own " +
      "origin, hot reload included. The link needs no sign-in, so warn the owner of that when you give it. " +
      "Also lists and closes this conversation's previews.",
    input: inputSchema,

    async run(input, { conversationId }) {
      try {
        if (input.action === "create") return await create(input, conversationId);
        return input.action === "list" ? list(conversationId) : close(conversationId, input.token);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return { text: error.message, structured: { ok: false, error: error.message }, isError: true };
      }
    },
  };
}

function summaryOf(preview: Preview): Record<string, unknown> {
  const { link, token, label, online, expiresAt } = preview;
  return { ...link, token, label, target: targetInWords(preview), online, expiresAt };
}

function inWords(preview: Preview): string {
  const { link, label, token, online, expiresAt } = preview;
  const facts = [targetInWords(preview), online ? "online" : "offline", `token ${token}`];
  if (expiresAt) facts.push(`until ${expiresAt}`);
  const where = link ? `${link.url} (${reachInWords[link.reach]})` : "no link at present";
  return `“${label}” (${facts.join(", ")}): ${where}`;
}
