import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { messageOf } from "../../shared/http/errors.ts";
import type { Topic } from "../relay/overview.ts";
import { perRelay, type Relay, useRelay } from "../relay/relay.ts";
import { Problem, Waiting } from "./feedback.tsx";

export interface Resource<T> {
  value?: T;
  problem?: string;
}

interface ResourceOptions {
  /** Names what `load` fetches. When it changes, the value and the problem are dropped at once. */
  key?: unknown;
  /** When this changes, the same thing is fetched again. The old value stays until the new one arrives. */
  refreshOn?: unknown;
  /** Fetches again, in the same way, when the relay says that this topic has changed. */
  topic?: Topic;
}

/** Fetches now, when one of the options says so, and when the connection comes or goes. */
export function useResource<T>(load: () => Promise<T>, options?: ResourceOptions): Resource<T> {
  return useResources([useRelay()], load, options)[0] ?? {};
}

/** The same from each of several relays. None waits for another. */
export function useResources<T>(
  relays: Relay[],
  load: (relay: Relay) => Promise<T>,
  { key, refreshOn, topic }: ResourceOptions = {},
): Resource<T>[] {
  // Made while drawing, not in the effect, so that the first frame under a new key is already empty.
  const resourceOf = useMemo(() => perRelay(() => signal<Resource<T>>({})), [key]);
  const states = relays.map(({ machineId, overview, connection }) => [
    machineId,
    topic && overview.revisions.value[topic],
    connection.value === "offline",
  ]);

  useEffect(() => {
    let wanted = true;
    for (const relay of relays) {
      const resource = resourceOf(relay);
      const show = (result: Resource<T>): void => {
        if (wanted) resource.value = result;
      };
      load(relay).then(
        (value) => show({ value }),
        (error: unknown) => show({ value: resource.value.value, problem: messageOf(error) }),
      );
    }
    return () => {
      wanted = false;
    };
  }, [resourceOf, refreshOn, states.join()]);

  return relays.map((relay) => resourceOf(relay).value);
}

/** What has arrived so far, and the first failure. */
export function together<T>(resources: Resource<T>[]): Resource<NonNullable<T>[]> {
  const values = resources.flatMap(({ value }) => (value == null ? [] : [value]));
  return { value: values[0] && values, problem: resources.find(({ problem }) => problem)?.problem };
}

/** A resource's progress, its failure, or what `children` makes of it. */
export function Fetched<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children(value: T): ComponentChildren;
}): VNode {
  return (
    <>
      <Problem>{from.problem}</Problem>
      {from.value === undefined ? !from.problem && <Waiting /> : children(from.value)}
    </>
  );
}
