// Keeps one long poll open to each relay that is watched, this one included.

import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../../../shared/backoff.ts";
import { log } from "../../../platform/config/log.ts";
import type { TeamworkDeps } from "../deps.ts";
import { asFailure } from "../failure.ts";
import { clientFor } from "../relay-client.ts";
import { LONGEST_POLL_MS } from "./feed-schema.ts";
import { compileMatch, type Matcher } from "./match.ts";
import { endWithNotice, recordFeed, recordOutage } from "./record-notices.ts";
import type { Watch } from "./watch-table.ts";

const retryDelay = backoff(250, 30_000);

export function createPolling(deps: TeamworkDeps) {
  const { store, watches, peers } = deps;
  const polls = new Map<string | undefined, { watchIds: string; abort: AbortController }>();

  async function pollUntilAborted(peerId: string | undefined, signal: AbortSignal): Promise<void> {
    const matchers = new Map<string, Matcher>();
    for (const { id, match } of watches.on(peerId)) if (match) matchers.set(id, await compileMatch(match));
    let failures = 0;
    // The first poll, and the first after a failure, return at once so that the link's state is known promptly.
    let holdMs = 0;
    while (!signal.aborted) {
      try {
        await poll(peerId, holdMs, matchers, signal);
        holdMs = LONGEST_POLL_MS;
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        recordFailure(peerId, error);
        holdMs = 0;
        await sleep(retryDelay(failures), undefined, { signal });
        failures += 1;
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
    const feed = await clientFor(deps, peerId).feed({ cursor, holdMs }, signal);
    signal.throwIfAborted();
    // The watched log lost its end in a power cut, so its cursors will be used again.
    const rewound = (watch: Watch): Watch =>
      feed.cursor < cursor ? { ...watch, cursor: feed.cursor } : watch;
    store.commit(() => {
      for (const watch of watches.on(peerId)) recordFeed(deps, rewound(watch), feed, matchers.get(watch.id));
    }, "lazy");
  }

  function recordFailure(peerId: string | undefined, error: unknown): void {
    const failure = asFailure(error);
    const now = Date.now();
    try {
      if (!failure) throw error;
      store.commit(() => {
        for (const watch of watches.on(peerId)) {
          if (failure.code === "UNAUTHORIZED") endWithNotice(deps, watch, failure.message);
          else recordOutage(deps, watch, now, failure.message);
        }
      });
    } catch (fault) {
      log("Could not follow a relay, and will try again", fault);
    }
  }

  return {
    /** Starts and stops polls to match the stored watches. */
    sync(): void {
      const relayIds = new Set([undefined, ...polls.keys(), ...peers.table.all().map(({ id }) => id)]);
      for (const peerId of relayIds) {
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
        pollUntilAborted(peerId, abort.signal).catch(
          (error: unknown) => abort.signal.aborted || log("Stopped following a relay", error),
        );
      }
    },
    stop(): void {
      for (const { abort } of polls.values()) abort.abort();
    },
  };
}
