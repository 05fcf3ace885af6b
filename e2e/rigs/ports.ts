// A port that the system has chosen can go to another listener while a relay restarts. These lie below the system's.
import { hasCode } from "../../shared/http/errors.ts";

/** Each worker of a test run has this many of its own. */
const PORTS = 2000;
const worker = Number(process.env.BUN_TEST_WORKER_ID ?? process.env.TEST_PARALLEL_INDEX ?? 0);
const first = 11_000 + (worker % 10) * PORTS;
/** So that two runs on one machine seldom meet. */
let next = (process.pid * 101) % PORTS;

/** A port that stays free until this test uses it. */
export function freePort(): number {
  for (;;) {
    try {
      const port = first + (next++ % PORTS);
      using listener = Bun.listen({ hostname: "127.0.0.1", port, socket: { data: () => undefined } });
      return listener.port;
    } catch (error) {
      if (!hasCode(error, "EADDRINUSE")) throw error;
    }
  }
}
