// Bun runs 256 fetches at once in a whole process, and makes the rest wait. Visitors who hold streams
// open must not use them all, or the relay could send no push.

const MOST_REQUESTS = 200;
const PATIENCE_MS = 10_000;
const LOOK_EVERY_MS = 20;

/**
 * The function resolves when a request may go on, or with false if there was no room in time.
 * It looks again and again because the server has no event for a response that has ended.
 */
export function createTurnstile(): (server: { pendingRequests: number }) => Promise<boolean> {
  let waiting = 0;
  return async (server) => {
    const hasRoom = (): boolean => server.pendingRequests - waiting < MOST_REQUESTS;
    const deadline = Date.now() + PATIENCE_MS;
    waiting += 1;
    while (!hasRoom() && Date.now() < deadline) await Bun.sleep(LOOK_EVERY_MS);
    const mayPass = hasRoom();
    waiting -= 1;
    return mayPass;
  };
}
