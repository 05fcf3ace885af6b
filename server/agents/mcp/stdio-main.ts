// Started by an agent that a worker holds: see `stdioBridge`.
import { waitOutShutdown } from "../worker/shutdown.ts";
import { createBridge } from "./bridge-core.ts";
import { serveBridgeOverStdio } from "./stdio.ts";

const { BECKON_CONTROL_SOCKET: controlSocket, BECKON_AGENT_TOKEN: token } = process.env;
if (!controlSocket || !token) throw new Error("Only a worker's agent starts this program. Use `beckon mcp`.");

await serveBridgeOverStdio(
  createBridge({ controlSocket, token, notifiesFirst: true, beforeCancelling: waitOutShutdown }),
);
process.exit(0);
