import { parseArgs } from "node:util";
import { serveBridgeOverStdio } from "../agents/mcp/stdio.ts";
import { openHome } from "../platform/config/home.ts";
import { openAttachedBridge } from "./attached.ts";

export async function run(args: string[]): Promise<void> {
  parseArgs({ args });
  const { bridge, exit } = openAttachedBridge(openHome(), "Agent");
  await serveBridgeOverStdio(bridge);
  await exit(0);
}
