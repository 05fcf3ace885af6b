import * as z from "zod";
import type { Driver, DriverHost } from "../driver.ts";
import { type Connection, Declined } from "./connection.ts";
import type { Dialect, Steering } from "./dialect.ts";
import type { Session } from "./session.ts";

const promptAnswer = z.object({ stopReason: z.string() });
const steerAnswer = z.object({ outcome: z.string().optional() });

/** The protocol's usual extension. Without the hint, a late steer would start a turn that nobody owns. */
const usualSteering: Steering = {
  method: "_session/steering",
  params: (text) => ({ prompt: blocks([text]), _meta: { steering: { idleBehavior: "promptRequired" } } }),
};

const SESSION_GONE = /(Resource|Session) not found/i;

const EARLY_STOPS: Record<string, string> = {
  max_tokens: "The reply reached the model's length limit. Send a message to go on.",
  max_turn_requests: "The agent reached its limit of steps for one turn. Send a message to go on.",
  refusal: "The model declined to go on. Try putting it another way.",
};

export function createPrompting(
  agent: Connection,
  { id: sessionId, advertisesSteering }: Session,
  dialect: Dialect,
  host: DriverHost,
): Pick<Driver, "canSteer" | "prompt" | "steer"> {
  const steering = dialect.steering ?? (advertisesSteering ? usualSteering : undefined);
  /** Ends with the last prompt of the turn: there are several when a steer is itself a prompt. */
  let turn: Promise<string> | undefined;

  async function send(parts: string[]): Promise<string> {
    try {
      const answer = await agent.call("session/prompt", { sessionId, prompt: blocks(parts) }, promptAnswer);
      return answer.stopReason;
    } catch (error) {
      if (
        error instanceof Declined &&
        [SESSION_GONE, dialect.fatalError].some((sign) => sign?.test(error.message))
      ) {
        host.emit({
          type: "lost",
          reason: `${error.message}\nSend a message to start it again with its history.`,
        });
      }
      throw error;
    }
  }

  async function untilLastPrompt(): Promise<string> {
    for (;;) {
      const awaited = turn;
      const stopReason = await awaited;
      if (awaited === turn) return stopReason ?? "end_turn";
    }
  }

  return {
    canSteer: steering !== undefined,
    async prompt(parts) {
      turn = send(parts);
      const stopReason = await untilLastPrompt().finally(() => {
        turn = undefined;
      });
      const warning = EARLY_STOPS[stopReason];
      if (warning) host.emit({ type: "notice", level: "warning", text: warning });
      return stopReason === "cancelled" ? "cancelled" : "finished";
    },
    async steer(text) {
      if (!steering || !turn) return false;
      if (steering === "prompt") {
        turn = Promise.all([turn, send([text])]).then(([, stopReason]) => stopReason);
        turn.catch((error: unknown) => console.error("A steered turn failed:", error));
        return true;
      }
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
  };
}

function blocks(parts: string[]): { type: "text"; text: string }[] {
  return parts.map((text) => ({ type: "text", text }));
}
