import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { Unreachable } from "../../shared/http/client.ts";
import { messageOf } from "../../shared/http/errors.ts";
import { isRefusal } from "../relay/client.ts";
import { perRelay, type Relay, useRelay } from "../relay/relay.ts";
import type { Resource } from "./resource.tsx";

const KEPT_ANSWERS = 60;
const RETRY_MS = 3000;

/** By key, the oldest first. With these a screen that the reader comes back to is drawn at once. */
const lastAnswers = perRelay(() => new Map<string, unknown>());

/** Counts the times that the app has come to the front. Meanwhile the owner may have edited a file themselves. */
export const returns = signal(0);
const noteReturn = (): void => void (document.hidden || returns.value++);
addEventListener("focus", noteReturn);
document.addEventListener("visibilitychange", noteReturn);

/**
 * Like `useResource`, for what may change faster than it can be fetched. A request is never given up for a newer one:
 * its answer is shown, and all revisions since it began make one more request. A hidden page makes none.
 */
export function useLatest<T>(load: () => Promise<T>, key: string, revision: unknown): Resource<T> {
  const relay = useRelay();
  const latestLoad = useRef(load);
  latestLoad.current = load;
  const fetcher = useMemo(() => createFetcher(relay, key, () => latestLoad.current()), [relay, key]);
  const hasFailed = fetcher.resource.value.problem !== undefined;
  const isLive = relay.connection.value === "live";

  useEffect(() => fetcher.stop, [fetcher]);
  useEffect(fetcher.refresh, [fetcher, revision]);
  useEffect(fetcher.catchUp, [returns.value, isLive]);
  useEffect(() => void (hasFailed && isLive && fetcher.refresh()), [isLive]);
  // The header says "Offline". What was last seen stays as it was, with no banner above each part of it.
  const { value, problem } = fetcher.resource.value;
  return { value, problem: isLive || value === undefined ? problem : undefined };
}

function createFetcher<T>(relay: Relay, key: string, load: () => Promise<T>) {
  const answers = lastAnswers(relay);
  const resource = signal<Resource<T>>({ value: answers.get(key) as T | undefined });
  let isDue = false;
  let isBusy = false;
  let isStopped = false;

  function keep(value: T): void {
    answers.delete(key);
    answers.set(key, value);
    for (const old of [...answers.keys()].slice(0, -KEPT_ANSWERS)) answers.delete(old);
    resource.value = { value };
  }

  async function fetchWhileDue(): Promise<void> {
    isBusy = true;
    while (isDue && !isStopped && !document.hidden) {
      isDue = false;
      const startedAt = performance.now();
      // Git gets a rest as long as its work, so that a slow repository is not read without a break.
      let restMs = 0;
      try {
        keep(await load());
        restMs = Math.min(performance.now() - startedAt, RETRY_MS);
      } catch (error) {
        const isOffline = error instanceof Unreachable && relay.connection.peek() !== "live";
        // It is fetched once the connection is back, when this failure would be no news.
        if (isOffline && resource.peek().value !== undefined) {
          isDue = true;
          break;
        }
        const isGone = isRefusal(error, "not_found");
        if (isGone) answers.delete(key);
        resource.value = { value: isGone ? undefined : resource.peek().value, problem: messageOf(error) };
        // The relay announces a change only after a request that reached it.
        if (error instanceof Unreachable && !isOffline) [isDue, restMs] = [true, RETRY_MS];
      }
      if (isDue) await new Promise((resolve) => setTimeout(resolve, restMs));
    }
    isBusy = false;
  }

  function catchUp(): void {
    if (!isBusy) void fetchWhileDue();
  }

  return {
    resource,
    catchUp,
    refresh(): void {
      isDue = true;
      catchUp();
    },
    stop(): void {
      isStopped = true;
    },
  };
}
