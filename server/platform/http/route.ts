import type * as z from "zod";
import type { AnswerOf, BodyOf, Endpoint, ParamsOf, QueryOf } from "../../../shared/http/api.ts";
import { jsonResponse } from "./encoding.ts";
import { parseInput, readJson } from "./input.ts";

export type Caller =
  | { role: "nobody" }
  /** The command line, on the control socket. */
  | { role: "host"; name: string }
  | { role: "device" | "owner"; id: string; name: string }
  | { role: "peer"; id: string; name: string }
  | { role: "agent"; id: string; name: string; conversationId: string };

/** The roles that each access rule admits. Every route names one. */
export const admitted = {
  open: ["nobody", "host", "device", "owner", "agent", "peer"],
  owner: ["host", "device", "owner"],
  device: ["device"],
  agent: ["host", "agent"],
  peer: ["peer"],
  host: ["host"],
} as const satisfies Record<string, Caller["role"][]>;

export type Access = keyof typeof admitted;
type CallerOf<A extends Access> = Caller & { role: (typeof admitted)[A][number] };

export interface Visit<A extends Access = Access, Params = Record<string, string>> {
  request: Request;
  params: Params;
  caller: CallerOf<A>;
  /** The network address that the request came from. */
  address: string;
  /** Headers to add to the answer. */
  headers: Headers;
}

export interface Route {
  method: string;
  path: string;
  access: Access;
  handle(visit: Visit): Response | Promise<Response>;
}

/** A route that builds its own response. */
export function rawRoute<Line extends string, A extends Access>(
  line: Line,
  access: A,
  handle: (visit: Visit<A, ParamsOf<Line>>) => Response | Promise<Response>,
): Route {
  const [method = "", path = ""] = line.split(" ");
  // The server checks the caller against `access`, and the router fills in the path's parameters.
  return { method, path, access, handle: (visit) => handle(visit as Visit<A, ParamsOf<Line>>) };
}

interface JsonRoute<E extends Endpoint, A extends Access, Body, Query> {
  access: A;
  body?: z.ZodType<Body>;
  query?: z.ZodType<Query>;
  handle(visit: Visit<A, ParamsOf<E>> & { body: Body; query: Query }): AnswerOf<E> | Promise<AnswerOf<E>>;
}

/** A JSON route of the API. Its input is read only once the caller is admitted. */
export function route<
  E extends Endpoint,
  A extends Access,
  Body extends BodyOf<E> | undefined = undefined,
  Query extends QueryOf<E> | undefined = undefined,
>(endpoint: E, definition: JsonRoute<E, A, Body, Query>): Route {
  return rawRoute(endpoint, definition.access, async (visit) => {
    const { request } = visit;
    const body = definition.body && parseInput(definition.body, await readJson(request));
    const search =
      definition.query && [...new URL(request.url).searchParams].filter(([, value]) => value !== "");
    const query = definition.query && parseInput(definition.query, Object.fromEntries(search ?? []));
    const answer = await definition.handle({ ...visit, body: body as Body, query: query as Query });
    return jsonResponse(request, answer);
  });
}
