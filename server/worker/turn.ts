// One turn, which may take several prompts: a denial's reason is one more, where the agent has no better way.
import { messageOf } from "../../shared/errors.ts";
import type { WorkerCommand, WorkerEvent } from "../../shared/worker.ts";
import type { Driver } from "../providers/driver.ts";
import type { Agent } from "./agent.ts";
import { waitOutShutdown } from "./grace.ts";
import { imagesOf } from "./images.ts";
import type { Interjections } from "./interjections.ts";
import type { Transcript } from "./transcript.ts";
import { commandNameOf, promptParts, withAttachments } from "./wording.ts";

type Prompt = Extract<WorkerCommand, { type: "prompt" }>;
export type Ending = Omit<Extract<WorkerEvent, { type: "turn_ended" }>, "type" | "turnId">;

/** What happens to a turn while it runs. The worker writes here, and the turn reads. */
export interface Turn {
  prompt: Prompt;
  driver?: Driver;
  stopping?: boolean;
  plan?: string;
  limitResetsAt?: string;
  /** How many actions its mode has refused. */
  refusals: number;
  /** Questions that the agent did not wait for. The turn does. */
  asides: Promise<void>[];
}

interface Needs {
  agent: Agent;
  transcript: Transcript;
  interjections: Interjections;
  isCommand(name: string): Promise<boolean>;
}

export function isEnding(turn: Turn | undefined): boolean {
  return turn?.stopping === true || turn?.plan !== undefined;
}

/** Never rejects. */
export async function runTurn(turn: Turn, needs: Needs): Promise<Ending> {
  try {
    return await converse(turn, needs);
  } catch (error) {
    if (turn.stopping) return { outcome: "stopped" };
    await waitOutShutdown();
    return { outcome: "failed", error: messageOf(error), limitResetsAt: turn.limitResetsAt };
  }
}

async function converse(turn: Turn, { agent, transcript, interjections, isCommand }: Needs): Promise<Ending> {
  const { text, mode, model, effort } = turn.prompt;
  const driver = await agent.driverFor({ mode, model, effort });
  await driver.configure({ mode, model, effort });
  const name = commandNameOf(text);
  const runsCommand = name !== undefined && (await isCommand(name));
  turn.driver = driver;

  const images = await imagesOf(turn.prompt);
  const files = [...(turn.prompt.files ?? [])];
  const message = driver.isRemote ? { text } : turn.prompt;
  let parts = runsCommand
    ? [withAttachments(message)]
    : [...promptParts(message, mode), ...agent.takeBriefing(), ...interjections.takeUntold()];
  let end: "finished" | "cancelled" = "finished";
  while (parts.length > 0 && !isEnding(turn)) {
    transcript.breakText();
    end = await interjections.during(driver, driver.prompt(parts, images.splice(0), files.splice(0)));
    parts = interjections.takeUntold();
    if (parts.length > 0) continue;
    await Promise.all(turn.asides);
    parts = interjections.takeUntold();
  }
  if (turn.stopping) return { outcome: "stopped" };
  // Some agents say "cancelled" after a denial, and some as they are being terminated.
  if (end === "cancelled" && turn.plan === undefined) await waitOutShutdown();

  const owesPlan = turn.plan !== undefined || (mode === "plan" && !runsCommand && end === "finished");
  const plan = owesPlan ? turn.plan?.trim() || transcript.lastReply().trim() : "";
  return { outcome: "finished", plan: plan || undefined };
}
