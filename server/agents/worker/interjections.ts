// What must reach the model in the middle of a turn: steers, the reasons for denials, and late answers.
// All wait for a gap between tool calls, since breaking in would cut a running command short.
import type { Message } from "../../../shared/conversations/message.ts";
import type { Driver, Image } from "../providers/driver.ts";
import { imagesOf } from "./images.ts";
import { steerMessage } from "./wording.ts";

export interface Interjections {
  steer(id: string, message: Message, onSettled: (taken: boolean) => void): void;
  /** Hands a steer back, unless it has been offered to the agent. */
  withdraw(id: string): void;
  /** Unlike a steer, this is never handed back: it reaches the model within the turn. `words` are the owner's in it. */
  explain(message: string, words?: string): void;
  /**
   * The same, but an agent that cannot be steered hears it only when it stops. Cancelling its prompt to get a word
   * in would make it forget the result of its last call.
   */
  mention(message: string, words: string): void;
  /** Call whenever a gap may have opened. */
  nudge(): void;
  /** Lets them reach this driver while `prompt` runs. */
  during<T>(driver: Driver, prompt: Promise<T>): Promise<T>;
  hasUntold(): boolean;
  /** Reasons that the model has not had. They are the caller's to send. */
  takeUntold(): string[];
  /** Hands back the steers that found no gap, and tells the owner which of their words the agent did not get. */
  clear(): void;
}

interface Remark {
  message: string;
  words?: string;
}

/** An agent that has ended its turn should have answered its steer already. */
const SETTLE_LIMIT_MS = 2000;

export function createInterjections(isGap: () => boolean, warn: (text: string) => void): Interjections {
  const steers: { id: string; message: Message; onSettled(taken: boolean): void }[] = [];
  const reasons: Remark[] = [];
  const mentions: Remark[] = [];
  let listening: Driver | undefined;
  let delivering = Promise.resolve();
  let giveUp: (() => void) | undefined;

  /** An agent that never answers may have taken the message, which must then not be sent again. */
  function offer(driver: Driver, text: string, images: Image[]): Promise<boolean> {
    return new Promise((resolve, reject) => {
      giveUp = () => resolve(true);
      driver.steer(text, images).then(resolve, reject);
    });
  }

  async function deliverReasons(driver: Driver): Promise<void> {
    if (driver.explainsDenialBy === "prompt") {
      listening = undefined;
      return driver.cancel();
    }
    await offerAll(driver, reasons);
  }

  async function offerAll(driver: Driver, waiting: Remark[]): Promise<void> {
    const remarks = waiting.splice(0);
    const text = remarks.map(({ message }) => message).join("\n\n");
    if (!(await offer(driver, text, []))) waiting.unshift(...remarks);
  }

  const takeRemarks = (): Remark[] => [...mentions.splice(0), ...reasons.splice(0)];

  async function deliver(): Promise<void> {
    if (listening?.canSteer && mentions.length > 0 && isGap()) await offerAll(listening, mentions);
    if (listening && reasons.length > 0 && isGap()) await deliverReasons(listening);
    while (listening && isGap()) {
      const steer = steers.shift();
      if (!steer) return;
      let taken = false;
      try {
        const images = await imagesOf(steer.message, listening, warn);
        if (!listening) return;
        // This stands if the agent dies before it answers.
        taken = true;
        taken = await offer(listening, steerMessage(steer.message), images);
      } finally {
        steer.onSettled(taken);
      }
    }
  }

  function nudge(): void {
    if (steers.length + reasons.length + mentions.length === 0) return;
    // The pause lets a denial reach the agent before its reason does.
    delivering = delivering
      .then(() => Bun.sleep(1))
      .then(deliver)
      .catch((error: unknown) => console.error("Could not break into the turn:", error));
  }

  return {
    steer(id, message, onSettled) {
      steers.push({ id, message, onSettled });
      nudge();
    },
    withdraw(id) {
      const index = steers.findIndex((steer) => steer.id === id);
      if (index >= 0) steers.splice(index, 1)[0]?.onSettled(false);
    },
    explain(message, words) {
      reasons.push({ message, words });
      nudge();
    },
    mention(message, words) {
      mentions.push({ message, words });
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
        giveUp?.();
        await delivering;
      }
    },
    hasUntold: () => mentions.length + reasons.length > 0,
    takeUntold: () => takeRemarks().map(({ message }) => message),
    clear() {
      for (const { words } of takeRemarks())
        if (words) warn(`The turn ended before the agent was told what you wrote: ${words}`);
      for (const { onSettled } of steers.splice(0)) onSettled(false);
    },
  };
}
