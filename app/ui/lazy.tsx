import { signal } from "@preact/signals";
import type { ComponentType, FunctionComponent, VNode } from "preact";
import { Problem, Waiting } from "./feedback.tsx";

/**
 * A component that is fetched, along with the lazy style sheet, when it is first drawn. `fallback` is drawn
 * until both have arrived, and stays if fetching fails.
 */
export function lazy<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  fallback: (props: Props, failed: boolean) => VNode | null = progress,
): FunctionComponent<Props> {
  const loaded = signal<ComponentType<Props> | undefined>(undefined);
  const failed = signal(false);
  let started = false;

  async function start(): Promise<void> {
    started = true;
    try {
      const [component] = await Promise.all([load(), import("./lazy-styles.ts")]);
      loaded.value = component;
    } catch (error) {
      console.warn("Beckon could not load a part of itself.", error);
      failed.value = true;
    }
  }

  return (props) => {
    if (!started) void start();
    const Loaded = loaded.value;
    return Loaded ? <Loaded {...props} /> : fallback(props, failed.value);
  };
}

function progress(_: object, failed: boolean): VNode {
  return failed ? <LoadFailed /> : <Waiting />;
}

/** It offers a reload, not a retry, because a browser remembers a failed import until the page is reloaded. */
export function LoadFailed(): VNode {
  return (
    <div class="page">
      <Problem>This part of Beckon could not be loaded. Check your connection, then reload.</Problem>
      <button type="button" class="button" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
}
