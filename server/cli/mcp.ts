import { parseArgs } from "node:util";
import { openHome } from "../config/home.ts";
import { serveBridgeOverStdio } from "../mcp/stdio.ts";
import { openAttachedBridge } from "./attached.ts";

export async function run(args: string[]): Promise<void> {
  parseArgs({ args });
  const { bridge, exit } = openAttachedBridge(openHome(), "Agent");
  await serveBridgeOverStdio(bridge);
  await exit(0);
}
