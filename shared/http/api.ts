import type { ProvidersApi } from "../agents/providers.ts";
import type { CardsApi } from "../cards/cards.ts";
import type { ConversationsApi } from "../conversations/conversations.ts";
import type { ListingApi } from "../conversations/listing.ts";
import type { UsageApi } from "../conversations/usage.ts";
import type { FilesApi } from "../features/files.ts";
import type { ToolboxApi } from "../features/guarded.ts";
import type { HandoverApi } from "../features/handover.ts";
import type { HostingApi } from "../features/hosting.ts";
import type { PeersApi } from "../features/peers.ts";
import type { PreviewsApi } from "../features/previews.ts";
import type { SettingsApi } from "../features/settings.ts";
import type { TeamworkApi } from "../features/teamwork.ts";
import type { PushApi } from "../sync/push.ts";
import type { AccessApi } from "./access.ts";

/** Every JSON route as "METHOD /path". The relay's handlers and its clients are both checked against it. */
export type Api = AccessApi &
  PeersApi &
  TeamworkApi &
  ListingApi &
  HandoverApi &
  HostingApi &
  ToolboxApi &
  UsageApi &
  FilesApi &
  PreviewsApi &
  CardsApi &
  ConversationsApi &
  ProvidersApi &
  PushApi &
  SettingsApi;

export type Endpoint = keyof Api;
export type AnswerOf<E extends Endpoint> = Api[E]["answer"];
export type BodyOf<E extends Endpoint> = Api[E] extends { body: infer Body } ? Body : undefined;
export type QueryOf<E extends Endpoint> = Api[E] extends { query: infer Query } ? Query : undefined;

type ParamNames<Path> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamNames<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;
export type ParamsOf<E extends string> = Record<ParamNames<E>, string>;

export interface CallOptions<E extends Endpoint> {
  params?: ParamsOf<E>;
  query?: QueryOf<E>;
  body?: BodyOf<E>;
}

/** The method and the path, with its query, of one call. */
export function requestLine<E extends Endpoint>(
  endpoint: E,
  options: CallOptions<E> = {},
): { method: string; path: string } {
  const [method = "", pattern = ""] = endpoint.split(" ");
  const params: Record<string, string> = options.params ?? {};
  const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ""));
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(options.query ?? {})) {
    if (value !== undefined) query.set(name, String(value));
  }
  const search = query.toString();
  return { method, path: search ? `${path}?${search}` : path };
}
