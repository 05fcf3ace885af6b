// An answer that has just left gets one frame to itself. Redrawing and writing to IndexedDB would take the processor
// and the disk from the browser's network process, and from a relay on the same machine.
const HEAD_START_MS = 16;

let running: Promise<void> | undefined;

export function giveHeadStart(): void {
  running ??= new Promise((resolve) =>
    setTimeout(() => {
      running = undefined;
      resolve();
    }, HEAD_START_MS),
  );
}

/** Those who wait go on in the order in which they asked. */
export function afterHeadStart(): Promise<void> | undefined {
  return running;
}
