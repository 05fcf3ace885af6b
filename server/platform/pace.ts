// For long work on the relay's only thread: it stops now and then, so that other requests are served.

const SLICE_MS = 2;
let resumedAt = 0;

/** Await it between two steps. Anything may have changed afterwards. */
export async function pace(): Promise<void> {
  if (performance.now() - resumedAt < SLICE_MS) return;
  // Coming from a timer, the first resumes before any socket has been read.
  await new Promise(setImmediate);
  await new Promise(setImmediate);
  resumedAt = performance.now();
}

/** For a loop over very many elements. */
export async function* paced<Element>(elements: Iterable<Element>): AsyncGenerator<Element> {
  for (const element of elements) {
    await pace();
    yield element;
  }
}

export async function filterPaced<Element>(
  elements: Iterable<Element>,
  isKept: (element: Element) => boolean,
): Promise<Element[]> {
  const kept: Element[] = [];
  for await (const element of paced(elements)) if (isKept(element)) kept.push(element);
  return kept;
}
