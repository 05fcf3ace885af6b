import { type AnswerOf, type CallOptions, type Endpoint, requestLine } from "../../shared/api.ts";
import { type ErrorBody, Refusal } from "../../shared/errors.ts";
import type { Home } from "../config/home.ts";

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
  const response = await fetch(`http://localhost${path}`, { unix: home.controlSocket, method, body }).catch(
    () => {
      throw new RelayNotRunning(home);
    },
  );
  if (response.ok) return (await response.json()) as AnswerOf<E>;
  const { error } = (await response.json()) as ErrorBody;
  throw new Refusal(error.code, error.message);
}
