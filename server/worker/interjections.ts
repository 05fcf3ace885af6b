// What must reach the model in the middle of a turn: steers, the reasons for denials, and late answers.
// All wait for a gap between tool calls, since breaking in would cut a running command short.
import type { Driver } from "../providers/driver.ts";
import { steerMessage } from "./wording.ts";

export interface Interjections {
  steer(text: string, onSettled: (taken: boolean) => void): void;
  /** Unlike a steer, this is never handed back: it reaches the model within the turn. */
  explain(message: string): void;
  /** Call whenever a gap may have opened. */
  nudge(): void;
  /** Lets them reach this driver while `prompt` runs. */
  during<T>(driver: Driver, prompt: Promise<T>): Promise<T>;
  /** Reasons that the model has not had. They are the caller's to send. */
  takeUntold(): string[];
  /** Hands back the steers that found no gap, and forgets the reasons. */
  clear(): void;
}

/** An agent that has ended its turn should have answered its steer already. */
const SETTLE_LIMIT_MS = 5000;

export function createInterjections(isGap: () => boolean): Interjections {
  const steers: { text: string; onSettled(taken: boolean): void }[] = [];
  const reasons: string[] = [];
  let listening: Driver | undefined;
  let delivering = Promise.resolve();

  async function deliverReasons(driver: Driver): Promise<void> {
    if (driver.explainsDenialBy === "prompt") {
      listening = undefined;
      return driver.cancel();
    }
    const messages = reasons.splice(0);
    if (!(await driver.steer(messages.join("\n\n")))) reasons.unshift(...messages);
  }

  async function deliver(): Promise<void> {
    if (listening && reasons.length > 0 && isGap()) await deliverReasons(listening);
    while (listening && isGap()) {
      const steer = steers.shift();
      if (!steer) return;
      // If the agent dies meanwhile it may have taken the message, which must then not be sent again.
      let taken = true;
      try {
        taken = await listening.steer(steerMessage(steer.text));
      } finally {
        steer.onSettled(taken);
      }
    }
  }

  function nudge(): void {
    if (steers.length + reasons.length === 0) return;
    // The pause lets a denial reach the agent before its reason does.
    delivering = delivering
      .then(() => Bun.sleep(1))
      .then(deliver)
      .catch((error: unknown) => console.error("Could not break into the turn:", error));
  }

  return {
    steer(text, onSettled) {
      steers.push({ text, onSettled });
      nudge();
    },
    explain(message) {
      reasons.push(message);
      nudge();
    },
    nudge,
    async during(driver, prompt) {
      listening = driver;
      nudge();
      try {
        return await prompt;
      } finally {
        listening = undefined;
        await Promise.race([delivering, Bun.sleep(SETTLE_LIMIT_MS)]);
      }
    },
    takeUntold: () => reasons.splice(0),
    clear() {
      reasons.length = 0;
      for (const { onSettled } of steers.splice(0)) onSettled(false);
    },
  };
}
