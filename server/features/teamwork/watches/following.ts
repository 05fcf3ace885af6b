// Keeps one long poll open to each relay that is watched, this one included.
import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../../platform/config/log.ts";
import { asFailure } from "../failure.ts";
import type { Parts } from "../parts.ts";
import { placeOf } from "../places.ts";
import { abandon, gather, noteSilence } from "./gathering.ts";
import { LONGEST_POLL_MS } from "./happenings.ts";
import { compileMatch, type Matcher } from "./match.ts";
import type { Watch } from "./watch-table.ts";

const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 30_000;

export interface Following {
  /** Begins and ends polls, so that they match the stored watches. */
  review(): void;
  stop(): void;
}

export function createFollowing(parts: Parts): Following {
  const { store, watches, peers } = parts;
  const polls = new Map<string | undefined, { watchIds: string; abort: AbortController }>();

  async function follow(peerId: string | undefined, signal: AbortSignal): Promise<void> {
    const matchers = new Map<string, Matcher>();
    for (const { id, match } of watches.on(peerId)) if (match) matchers.set(id, await compileMatch(match));
    let retryMs = FIRST_RETRY_MS;
    // The first poll, and the first after a failure, come back at once with how things stand.
    let holdMs = 0;
    while (!signal.aborted) {
      try {
        await poll(peerId, holdMs, matchers, signal);
        holdMs = LONGEST_POLL_MS;
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        if (signal.aborted) return;
        noteFailure(peerId, error);
        holdMs = 0;
        await sleep(retryMs, undefined, { signal });
        retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
      }
    }
  }

  async function poll(
    peerId: string | undefined,
    holdMs: number,
    matchers: Map<string, Matcher>,
    signal: AbortSignal,
  ): Promise<void> {
    const cursor = Math.min(...watches.on(peerId).map((watch) => watch.cursor));
    const feed = await placeOf(parts, peerId).feed({ cursor, holdMs }, signal);
    signal.throwIfAborted();
    const rewound = (watch: Watch): Watch =>
      feed.cursor < cursor ? { ...watch, cursor: feed.cursor } : watch;
    store.commit(() => {
      for (const watch of watches.on(peerId)) gather(parts, rewound(watch), feed, matchers.get(watch.id));
    }, "lazy");
  }

  function noteFailure(peerId: string | undefined, error: unknown): void {
    const failure = asFailure(error);
    const now = Date.now();
    try {
      if (!failure) throw error;
      store.commit(() => {
        for (const watch of watches.on(peerId)) {
          if (failure.code === "UNAUTHORIZED") abandon(parts, watch, failure.message);
          else noteSilence(parts, watch, now, failure.message);
        }
      });
    } catch (fault) {
      log("Could not follow a relay, and will try again", fault);
    }
  }

  return {
    review() {
      const places = new Set([undefined, ...polls.keys(), ...peers.table.all().map(({ id }) => id)]);
      for (const peerId of places) {
        const watchIds = watches
          .on(peerId)
          .map(({ id }) => id)
          .join();
        if (watchIds === (polls.get(peerId)?.watchIds ?? "")) continue;
        polls.get(peerId)?.abort.abort();
        polls.delete(peerId);
        if (watchIds === "") continue;
        const abort = new AbortController();
        polls.set(peerId, { watchIds, abort });
        follow(peerId, abort.signal).catch(
          (error: unknown) => abort.signal.aborted || log("Stopped following a relay", error),
        );
      }
    },
    stop() {
      for (const { abort } of polls.values()) abort.abort();
    },
  };
}
