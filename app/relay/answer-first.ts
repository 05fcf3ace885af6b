// An answer that has just left gets one frame to itself. Redrawing and writing to IndexedDB would take the processor
// and the disk from the browser's network process, and from a relay on the same machine.
const FRAME_MS = 16;

let running: Promise<void> | undefined;

export function letAnswerGoFirst(): void {
  running ??= new Promise((resolve) =>
    setTimeout(() => {
      running = undefined;
      resolve();
    }, FRAME_MS),
  );
}

/** Those who wait go on in the order in which they asked. */
export function afterAnswerHasGone(): Promise<void> | undefined {
  return running;
}
