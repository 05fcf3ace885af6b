import * as z from "zod";
import type { Driver, DriverOptions } from "../driver.ts";
import { createClient } from "./client.ts";
import { connect } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import { createPrompting } from "./prompting.ts";
import { openSession } from "./session.ts";
import { createSettings } from "./settings.ts";

const TOOLS_PATIENCE_MS = 10_000;

export async function startAcpDriver(dialect: Dialect, options: DriverOptions): Promise<Driver> {
  const setup = dialect.setup?.(options) ?? {};
  const settings = createSettings(dialect, options);
  // Some agents go on replaying after they have answered `session/load`.
  let replaying = options.sessionId !== undefined;
  const client = createClient(dialect, options, settings, () => replaying);
  const toolsConnected = new Promise<void>((resolve) => {
    if (!options.tools || !dialect.toolsConnected) resolve();
    else client.onNotification(dialect.toolsConnected, z.unknown(), () => resolve());
  });

  const agent = connect(client, options, { ...options.launch.env, ...setup.env });
  const session = await openSession(agent, setup, options);
  settings.absorb(session.offer);
  await Promise.race([toolsConnected, Bun.sleep(TOOLS_PATIENCE_MS)]);
  const { canSteer, prompt, steer } = createPrompting(agent, session, dialect, options.host);

  return {
    sessionId: session.id,
    canSteer,
    explainsDenialBy: canSteer && dialect.steersAfterDenial ? "steer" : "prompt",
    fixesMustAsk: dialect.fixesMustAsk ?? false,
    configure: (wanted) => settings.apply(agent, session.id, wanted),
    prompt(parts) {
      replaying = false;
      return prompt(parts);
    },
    steer,
    cancel: () => agent.notify("session/cancel", { sessionId: session.id }),
    ended: agent.ended,
  };
}
