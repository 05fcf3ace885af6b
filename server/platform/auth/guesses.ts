import { Refusal } from "../../../shared/http/errors.ts";

const WINDOW_MS = 60_000;
const FROM_ONE_ADDRESS = 10;
const FROM_ALL_ADDRESSES = 100;

export function createGuesses(now: () => number = Date.now) {
  let recent: { address: string; at: number }[] = [];

  return {
    /** Throws while this address has guessed wrongly too often. */
    check(address: string): void {
      recent = recent.filter(({ at }) => at > now() - WINDOW_MS);
      const own = recent.filter((guess) => guess.address === address);
      const blocking = own.at(-FROM_ONE_ADDRESS) ?? recent.at(-FROM_ALL_ADDRESSES);
      if (!blocking) return;
      const retryAfterSeconds = Math.ceil((blocking.at + WINDOW_MS - now()) / 1000);
      throw new Refusal("rate_limited", `Too many wrong tries. Wait ${retryAfterSeconds} seconds.`, {
        retryAfterSeconds,
      });
    },
    wrong: (address: string): void => void recent.push({ address, at: now() }),
  };
}
