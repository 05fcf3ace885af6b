import { signal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { messageOf } from "../../shared/http/errors.ts";
import type { Topic } from "../relay/overview.ts";
import { useRelay } from "../relay/relay.ts";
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
export function useResource<T>(
  load: () => Promise<T>,
  { key, refreshOn, topic }: ResourceOptions = {},
): Resource<T> {
  const relay = useRelay();
  // Made while drawing, not in the effect, so that the first frame under a new key is already empty.
  const resource = useMemo(() => signal<Resource<T>>({}), [relay, key]);
  const revision = topic && relay.overview.revisions.value[topic];
  const offline = relay.connection.value === "offline";

  useEffect(() => {
    let wanted = true;
    function show(result: Resource<T>): void {
      if (wanted) resource.value = result;
    }
    load().then(
      (value) => show({ value }),
      (error: unknown) => show({ value: resource.value.value, problem: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [resource, refreshOn, revision, offline]);

  return resource.value;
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
