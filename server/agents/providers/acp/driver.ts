import * as z from "zod";
import type { Driver, DriverOptions } from "../driver.ts";
import { createClient, type SessionState } from "./client.ts";
import { connect } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import { createPrompting } from "./prompting.ts";
import { OPEN_TIMEOUT_MS, openSession, timedCall } from "./session.ts";
import { createSettings } from "./settings.ts";

const TOOLS_CONNECTED_TIMEOUT_MS = 10_000;

export async function startAcpDriver(dialect: Dialect, options: DriverOptions): Promise<Driver> {
  const setup = (await dialect.setup?.(options)) ?? {};
  const settings = createSettings(dialect, options);
  // Some agents go on replaying after they have answered `session/load`.
  const state: SessionState = { replaying: (options.sessionId ?? options.fork) !== undefined };
  const client = createClient(dialect, options, settings, state);
  const toolsConnected = new Promise<void>((resolve) => {
    if (!options.tools || !dialect.toolsConnected) resolve();
    else client.onNotification(dialect.toolsConnected, z.unknown(), () => resolve());
  });

  const agent = connect(client, options, setup);
  const session = await openSession(agent, setup, options, dialect.forking);
  state.sessionId = session.id;
  settings.mergeOffer(session.offer);
  if (setup.afterOpening) {
    const { method, params } = setup.afterOpening;
    await agent.call(method, { sessionId: session.id, ...params }, z.unknown(), OPEN_TIMEOUT_MS);
  }
  await Promise.race([toolsConnected, Bun.sleep(TOOLS_CONNECTED_TIMEOUT_MS)]);
  const { canSteer, prompt, steer } = createPrompting(agent, session, dialect, options.host);
  const seesPictures = session.takesImages || dialect.hidesImages === true;
  options.host.emit({ type: "facts", facts: { seesPictures } });

  return {
    sessionId: session.id,
    isFork: session.isFork,
    canSteer,
    explainsDenialBy: canSteer && dialect.steersAfterDenial ? "steer" : "prompt",
    forgetsCancelledPrompt: dialect.forgetsCancelledPrompt,
    mustAskNeedsRestart: dialect.mustAskNeedsRestart ?? false,
    takesNoImages: !seesPictures,
    reportsActivity: dialect.reportsActivity,
    configure: (wanted) => settings.apply(agent, session.id, wanted),
    prompt(...message) {
      state.replaying = false;
      state.closingMessageId = undefined;
      return prompt(...message);
    },
    steer(...message) {
      state.closingMessageId = undefined;
      return steer(...message);
    },
    forkPoint: async () => dialect.forking?.pointOf(timedCall(agent), session.id, state.closingMessageId),
    cancel: () => agent.notify("session/cancel", { sessionId: session.id }),
    stopTask: async (id) => dialect.stopTask?.(id, timedCall(agent), session.id),
    ended: agent.ended,
  };
}
