import { type AnswerOf, type CallOptions, type Endpoint, requestLine } from "../../shared/http/api.ts";
import { type ErrorBody, messageOf, Refusal } from "../../shared/http/errors.ts";
import type { Home } from "../platform/config/home.ts";
import { isHomeLocked } from "../platform/store/database.ts";

const ANSWER_PATIENCE_MS = 15_000;
const RETRY_MS = 25;

export class RelayNotRunning extends Refusal {
  constructor(home: Home) {
    super("conflict", `No relay is running on ${home.root}. Start one with \`beckon start\`.`);
  }
}

/** Calls the running relay on its control socket. */
export async function callRelay<E extends Endpoint>(
  home: Home,
  endpoint: E,
  options: CallOptions<E> = {},
): Promise<AnswerOf<E>> {
  const { method, path } = requestLine(endpoint, options);
  const body = options.body === undefined ? undefined : JSON.stringify(options.body);
  const response = await send(home, path, { method, body });
  if (response.ok) return (await response.json()) as AnswerOf<E>;
  const { error } = (await response.json()) as ErrorBody;
  throw new Refusal(error.code, error.message);
}

/** A relay that holds the lock and has no socket is starting, stopping or about to make it again. */
async function send(home: Home, path: string, init: RequestInit): Promise<Response> {
  for (const deadline = performance.now() + ANSWER_PATIENCE_MS; ; await Bun.sleep(RETRY_MS)) {
    try {
      return await fetch(`http://localhost${path}`, { ...init, unix: home.controlSocket });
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
