import type { ToolCall } from "../../../shared/agents/agent.ts";
import type { DriverEvent } from "./driver.ts";

/** It shows as a tool call, which also holds steers back until it ends. */
export function compactionEvent(id: string, status: ToolCall["status"], error?: string): DriverEvent {
  const tool: ToolCall = { title: "Compact the history", action: "compact", status, output: error };
  return { type: "tool", id: `compaction-${id}`, tool };
}
