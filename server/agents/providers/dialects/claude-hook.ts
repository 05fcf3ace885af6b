// Claude's permission settings are fixed when it starts. This hook checks with the worker before each call, so that a
// stricter mode or a deny rule holds at once, over the owner's allow rules, the sandbox and the reviewer.

import { rmSync } from "node:fs";
import * as z from "zod";
import { shellQuote } from "../../../../shared/text/shell-quote.ts";
import { bunCommand } from "../../../platform/processes/bun-command.ts";

const callSchema = z.object({
  cwd: z.string(),
  tool_name: z.string(),
  tool_input: z.record(z.string(), z.unknown()),
});
export type HookedCall = z.infer<typeof callSchema>;

const ASK = JSON.stringify({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "ask" },
});

/** Claude's own HTTP hooks will not do: in the sandbox they go through its proxy, and ask about the host. */
const FORWARD = `
const reply = await fetch("http://worker/", { unix: process.argv[1], method: "POST", body: await Bun.stdin.text() });
if (!reply.ok) process.exit(1);
console.log(await reply.text());`;

/** Listens until `signal` aborts, and returns Claude's `hooks` setting. `tools` is a pattern for their names. */
export function serveHook(
  socketPath: string,
  signal: AbortSignal,
  tools: string,
  needsAsking: (call: HookedCall) => boolean,
): object {
  rmSync(socketPath, { force: true });
  const server = Bun.serve({
    unix: socketPath,
    fetch: async (request) => new Response(needsAsking(callSchema.parse(await request.json())) ? ASK : "{}"),
  });
  signal.addEventListener("abort", () => server.stop(true));
  const forward = bunCommand("--eval", FORWARD, socketPath).map(shellQuote).join(" ");
  // If the worker cannot be reached, Claude asks.
  const command = `${forward} || echo ${shellQuote(ASK)}`;
  return { PreToolUse: [{ matcher: `^(${tools})$`, hooks: [{ type: "command", command }] }] };
}
