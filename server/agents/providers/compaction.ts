import type { ToolCall } from "../../../shared/agents/agent.ts";
import type { DriverEvent } from "./driver.ts";

/** Compaction is shown as a tool call. That also makes steers wait until it ends. */
export function compactionEvent(id: string, status: ToolCall["status"], error?: string): DriverEvent {
  const tool: ToolCall = { title: "Compact the history", action: "compact", status, output: error };
  return { type: "tool", id: `compaction-${id}`, tool };
}
