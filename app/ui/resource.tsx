import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../shared/http/errors.ts";
import type { Topic } from "../relay/overview.ts";
import { useRelay } from "../relay/relay.ts";
import { Problem, Waiting } from "./feedback.tsx";

export interface Resource<T> {
  value?: T;
  problem?: string;
}

interface Refetch {
  topic?: Topic;
  /** Stands for whatever `load` depends on. */
  key?: unknown;
}

/** Fetches now, when the topic or the key changes, and when the connection comes or goes. */
export function useResource<T>(load: () => Promise<T>, { topic, key }: Refetch = {}): Resource<T> {
  const relay = useRelay();
  const [resource, setResource] = useState<Resource<T>>({});
  const revision = topic && relay.overview.revisions.value[topic];
  const offline = relay.connection.value === "offline";

  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setResource({ value }),
      (error: unknown) => wanted && setResource(({ value }) => ({ value, problem: messageOf(error) })),
    );
    return () => {
      wanted = false;
    };
  }, [revision, offline, key]);

  return resource;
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
