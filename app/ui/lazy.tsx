import { signal } from "@preact/signals";
import type { ComponentType, FunctionComponent, VNode } from "preact";
import { Problem, Waiting } from "./feedback.tsx";

/**
 * A component that is fetched when first drawn. `standIn` is drawn meanwhile, and for good
 * if fetching fails.
 */
export function lazy<Props extends object>(
  load: () => Promise<ComponentType<Props>>,
  standIn: (props: Props, failed: boolean) => VNode = progress,
): FunctionComponent<Props> {
  const loaded = signal<ComponentType<Props> | undefined>(undefined);
  const failed = signal(false);
  let started = false;

  async function start(): Promise<void> {
    started = true;
    try {
      loaded.value = await load();
    } catch (error) {
      console.warn("Beckon could not load a part of itself.", error);
      failed.value = true;
    }
  }

  return (props) => {
    if (!started) void start();
    const Loaded = loaded.value;
    return Loaded ? <Loaded {...props} /> : standIn(props, failed.value);
  };
}

/** A browser remembers a failed import until the page is reloaded. */
function progress(_: object, failed: boolean): VNode {
  if (!failed) return <Waiting />;
  return (
    <div class="page">
      <Problem>This part of Beckon could not be loaded. Check your connection, then reload.</Problem>
      <button type="button" class="button" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
}
