// Calls the relay through Eden, which takes the types of each route from the server's Elysia app.
import { type EdenFetch, edenFetch } from "@elysia/eden/fetch";
import type { AnyElysia } from "elysia";
import { type ErrorBody, Refusal } from "./errors.ts";

/** No answer came from the relay. The request may have arrived all the same. */
export class Unreachable extends Error {
  constructor(
    cause: unknown,
    message = "The relay cannot be reached. Check your connection, and that Beckon is running.",
  ) {
    super(message, { cause });
  }
}

type RouteOf<Paths> = {
  [Path in keyof Paths & string]: {
    [Method in keyof Paths[Path] & string]: Paths[Path][Method] & { line: `${Uppercase<Method>} ${Path}` };
  }[keyof Paths[Path] & string];
}[keyof Paths & string];

/** Eden's routes by their line in docs/routes.md, such as "GET /api/cards/:id". */
export type Routes<App extends AnyElysia> =
  EdenFetch.Create<App> extends EdenFetch.Fn<infer Paths>
    ? { [Route in RouteOf<Paths> as Route["line"]]: Route }
    : never;

export type InputOf<Route> = Partial<Pick<Route, keyof Route & ("params" | "query" | "body")>> & {
  signal?: AbortSignal;
};
export type AnswerOf<Route> = Route extends { response: { 200: infer Answer } } ? Answer : never;

/** Throws a `Refusal` when the relay says no, and `Unreachable` when it says nothing. */
export type Client<App extends AnyElysia> = <Line extends keyof Routes<App> & string>(
  line: Line,
  input?: InputOf<Routes<App>[Line]>,
) => Promise<AnswerOf<Routes<App>[Line]>>;

type UntypedFetch = (
  path: string,
  options: object,
) => Promise<{ data: unknown; error: { value: unknown } | null }>;

export function edenClient<App extends AnyElysia>(
  base: string,
  fetcher: (url: string, init: RequestInit) => Promise<Response>,
): Client<App> {
  async function fetchJson(url: string, init: RequestInit): Promise<Response> {
    const response = await fetcher(url, init);
    if (response.headers.get("content-type")?.startsWith("application/json")) return response;
    throw new Error(
      `Something other than the relay, such as a tunnel or a captive portal, answered ${response.status}.`,
    );
  }
  const eden = edenFetch(base, { fetcher: fetchJson as typeof fetch }) as UntypedFetch;

  async function call(line: string, { params = {}, ...input }: { params?: object } = {}): Promise<unknown> {
    const [method, path = ""] = line.split(" ");
    // Eden puts parameters into the path as they are, so an id such as "../x" would reach another route.
    const encoded = Object.entries(params).map(([name, value]) => [name, encodeURIComponent(value)]);
    const { data, error } = await eden(path, {
      ...input,
      method,
      params: Object.fromEntries(encoded),
    });
    if (error) throw errorOf(error.value);
    return data;
  }
  return call as Client<App>;
}

/** `failure` is the body of an error response, or what the fetcher threw. */
function errorOf(failure: unknown): Error {
  if (failure instanceof Refusal) return failure;
  const error = (failure as Partial<ErrorBody> | null)?.error;
  // An error of any other shape comes from a tunnel or a proxy on the way.
  if (typeof error?.code !== "string") return new Unreachable(failure);
  if (error.code === "unreachable") return new Unreachable(failure, error.message);
  const { code, message, ...details } = error;
  return new Refusal(code, message, details);
}
