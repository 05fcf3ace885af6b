import { type AnswerOf, edenClient, type InputOf, type Routes } from "../../shared/http/client.ts";
import { messageOf, Refusal } from "../../shared/http/errors.ts";
import type { Home } from "../platform/config/home.ts";
import { isHomeLocked } from "../platform/store/database.ts";
import type { Api } from "../relay.ts";

const ANSWER_TIMEOUT_MS = 15_000;
const RETRY_MS = 25;

export class RelayNotRunning extends Refusal {
  constructor(home: Home) {
    super("conflict", `No relay is running on ${home.root}. Start one with \`beckon start\`.`);
  }
}

/** Calls the running relay on its control socket. */
export function callRelay<Line extends keyof Routes<Api>>(
  home: Home,
  line: Line,
  input?: InputOf<Routes<Api>[Line]>,
): Promise<AnswerOf<Routes<Api>[Line]>> {
  return edenClient<Api>("http://localhost", (url, init) => send(home, url, init))(line, input);
}

/** A relay that holds the lock but has no socket is starting, stopping or about to make the socket again. */
async function send(home: Home, url: string, init: RequestInit): Promise<Response> {
  for (const deadline = performance.now() + ANSWER_TIMEOUT_MS; ; await Bun.sleep(RETRY_MS)) {
    try {
      return await fetch(url, { ...init, unix: home.controlSocket });
    } catch (error) {
      if (!isHomeLocked(home.lock)) throw new RelayNotRunning(home);
      if (performance.now() < deadline) continue;
      throw new Refusal(
        "conflict",
        `A relay is running on ${home.root}, but does not answer on ${home.controlSocket} (${messageOf(error)}). ` +
          "End it with Ctrl-C or its service manager, and start it again. Its agents go on working.",
      );
    }
  }
}
