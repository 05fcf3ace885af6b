import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk";
import type { ToolCall } from "../../../../shared/agents/agent.ts";
import type { DriverEvent } from "../driver.ts";
import { compactionEvent } from "../driver-events.ts";
import { type Join, toolCallOf } from "./tool-calls.ts";

const COMPACTION_STATES: Record<string, ToolCall["status"]> = { in_progress: "running", completed: "done" };

/** The events for one `session/update`, before the agent's dialect adjusts them. */
export function eventsOf(update: SessionUpdate, join: Join): DriverEvent[] {
  switch (update.sessionUpdate) {
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const kind = update.sessionUpdate === "agent_message_chunk" ? "agent" : "thought";
      return [{ type: "text", kind, text: textOf(update.content), messageId: update.messageId ?? undefined }];
    }
    case "tool_call":
    case "tool_call_update": {
      const opens = update.sessionUpdate === "tool_call";
      const call = join(update, opens);
      const isForgotten = !opens && !call.title;
      return isForgotten ? [] : [{ type: "tool", id: call.toolCallId, tool: toolCallOf(call) }];
    }
    case "compaction_update": {
      const { compactionId, status, error } = update;
      return [compactionEvent(compactionId, COMPACTION_STATES[status] ?? "failed", error ?? undefined)];
    }
    case "plan": {
      const todos = update.entries.map(({ content, status }) => ({ text: content, status }));
      return [{ type: "facts", facts: { todos } }];
    }
    case "available_commands_update": {
      const commands = update.availableCommands.map(({ name, description, input }) => ({
        name,
        description,
        hint: input?.hint,
      }));
      return [{ type: "facts", facts: { commands } }];
    }
    case "usage_update": {
      const { used, size, cost } = update;
      const spent = cost && { cost: { amount: cost.amount, currency: cost.currency } };
      return [{ type: "facts", facts: { context: { used, size }, ...spent } }];
    }
    case "notice": {
      const { severity, title, description } = update;
      const level = severity === "warning" || severity === "error" ? severity : "info";
      return [{ type: "notice", level, text: description ? `${title}\n${description}` : title }];
    }
    default:
      return [];
  }
}

export function textOf(content: ContentBlock): string {
  if (content.type === "text") return content.text;
  if (content.type === "resource_link") return `[${content.name}](${content.uri})`;
  if (content.type === "resource" && "text" in content.resource) return content.resource.text;
  return `(${content.type} not shown)`;
}
