import * as z from "zod";
import type { Driver, DriverOptions } from "../driver.ts";
import { createClient } from "./client.ts";
import { connect, Declined } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import { openSession } from "./session.ts";
import { createSettings } from "./settings.ts";

const promptAnswer = z.object({ stopReason: z.string() });
const steerAnswer = z.object({ outcome: z.string().optional() });

/** The protocol's usual extension. Without the hint, a late steer would start a turn that nobody owns. */
const usualSteering: NonNullable<Dialect["steering"]> = {
  method: "_session/steering",
  params: (text) => ({
    prompt: [{ type: "text", text }],
    _meta: { steering: { idleBehavior: "promptRequired" } },
  }),
};

const EARLY_STOPS: Record<string, string> = {
  max_tokens: "The reply reached the model's length limit. Send a message to go on.",
  max_turn_requests: "The agent reached its limit of steps for one turn. Send a message to go on.",
  refusal: "The model declined to go on. Try putting it another way.",
};

export async function startAcpDriver(dialect: Dialect, options: DriverOptions): Promise<Driver> {
  const { launch, host } = options;
  const setup = dialect.setup?.(options) ?? {};
  const settings = createSettings(dialect, options);
  // Some agents go on replaying after they have answered `session/load`.
  let replaying = options.sessionId !== undefined;
  const client = createClient(dialect, options, settings, () => replaying);
  const agent = connect(client, options, { ...launch.env, ...setup.env });
  const session = await openSession(agent, dialect, setup, options);
  const sessionId = session.id;
  const steering = dialect.steering ?? (session.advertisesSteering ? usualSteering : undefined);
  settings.absorb(session.offer);

  return {
    sessionId,
    canSteer: steering !== undefined,
    explainsDenialBy: steering && dialect.steersAfterDenial ? "steer" : "prompt",
    fixesMustAsk: dialect.fixesMustAsk ?? false,
    configure: (wanted) => settings.apply(agent, sessionId, wanted),
    async prompt(parts) {
      replaying = false;
      const prompt = parts.map((text) => ({ type: "text", text }));
      const { stopReason } = await agent.call("session/prompt", { sessionId, prompt }, promptAnswer);
      const warning = EARLY_STOPS[stopReason];
      if (warning) host.emit({ type: "notice", level: "warning", text: warning });
      return stopReason === "cancelled" ? "cancelled" : "finished";
    },
    async steer(text) {
      if (!steering) return false;
      try {
        const { outcome } = await agent.call(
          steering.method,
          { sessionId, ...steering.params(text) },
          steerAnswer,
        );
        return outcome !== "promptRequired" && outcome !== "failed";
      } catch (error) {
        if (error instanceof Declined) return false;
        throw error;
      }
    },
    cancel: () => agent.notify("session/cancel", { sessionId }),
    ended: agent.ended,
  };
}
