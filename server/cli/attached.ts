import { basename } from "node:path";
import { limits } from "../../shared/http/limits.ts";
import { startOf } from "../../shared/text/clip.ts";
import { createBridge } from "../agents/mcp/bridge-core.ts";
import type { Home } from "../platform/config/home.ts";
import { wasStartedWith } from "../platform/processes/process-table.ts";
import { callRelay } from "./control.ts";

const CLEAN_UP_TIMEOUT_MS = 1500;

/** A bridge whose first tool call makes an attached conversation for the current folder. A signal ends it. */
export function openAttachedBridge(home: Home, kind: "Agent" | "Script") {
  let tokenId: string | undefined;
  const bridge = createBridge({
    controlSocket: home.controlSocket,
    // Such an agent has the tools already, and would otherwise see each twice.
    offersNoTools: kind === "Agent" && isInsideBeckon(),
    async attach() {
      const cwd = process.cwd();
      const name = startOf(`${kind} in ${basename(cwd) || cwd}`, limits.titleCharacters);
      // A script may ask many times a day, and a conversation for each would bury the list.
      const body = { role: "agent", name, cwd, reuse: kind === "Script" } as const;
      const { id, token } = await callRelay(home, "POST /api/tokens", { body });
      tokenId = id;
      return token;
    },
  });

  async function cleanUp(): Promise<void> {
    await bridge.cancelAll();
    if (tokenId) await callRelay(home, "DELETE /api/tokens/:id", { params: { id: tokenId } });
  }

  /** Closes any open card, gives the token back, and exits. */
  async function exit(code: number): Promise<never> {
    // With the relay away, the card stays until it expires; that is no reason to hang or to fail.
    await Promise.race([Promise.allSettled([cleanUp()]), Bun.sleep(CLEAN_UP_TIMEOUT_MS)]);
    process.exit(code);
  }

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => exit(1));
  return { bridge, exit };
}

/** Some agents pass only a few variables on to their MCP servers, so the agent's own are looked at too. */
function isInsideBeckon(): boolean {
  return process.env.BECKON_INSIDE === "1" || wasStartedWith(process.ppid, "BECKON_INSIDE=1");
}
