// Started by an agent that a worker holds: see `stdioBridge`.
import { createBridge } from "./bridge-core.ts";
import { serveBridgeOverStdio } from "./stdio.ts";

const { BECKON_CONTROL_SOCKET: controlSocket, BECKON_AGENT_TOKEN: token } = process.env;
if (!controlSocket || !token) throw new Error("Only a worker's agent starts this program. Use `beckon mcp`.");

await serveBridgeOverStdio(createBridge({ controlSocket, token }));
process.exit(0);
