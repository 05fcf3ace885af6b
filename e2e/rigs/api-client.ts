import type { Answer, Card } from "../../shared/cards/cards.ts";
import type { NewConversation, NewMessage } from "../../shared/conversations/commands.ts";
import type { ConversationState } from "../../shared/conversations/conversations.ts";
import { until } from "./until.ts";

export type ApiClient = ReturnType<typeof createApiClient>;

/** What a script with an owner token can do. */
export function createApiClient(url: string, token: string, folder: string) {
  /** Any request, with its status. */
  async function request(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
    const response = await fetch(url + path, {
      method,
      headers: headers ?? { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
      // A pooled connection would be to a relay that a test has since killed.
      keepalive: false,
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  /** Calls a route by its line in docs/routes.md, as "GET /api/cards/:id". Throws unless it succeeds. */
  async function api(line: string, options: { params?: object; query?: object; body?: unknown } = {}) {
    const [method, pattern] = line.split(" ");
    const query = new URLSearchParams(
      Object.entries(options.query ?? {}).filter(([, value]) => value !== undefined),
    );
    const path =
      pattern.replace(/:(\w+)/g, (_, name) => encodeURIComponent(options.params[name])) +
      (query.size > 0 ? `?${query}` : "");
    const { status, body } = await request(method, path, options.body);
    if (status >= 300) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  const conversation = (id: string) => api("GET /api/conversations/:id", { params: { id } });
  const cards = async () => (await api("GET /api/cards")).cards;

  return {
    request,
    api,
    conversation,
    cards,
    history: async () => (await api("GET /api/cards/history")).cards,
    /** The newest 500, which may take several pages if they are large. */
    async items(id: string) {
      const page = (query: object) => api("GET /api/conversations/:id/items", { params: { id }, query });
      let { items, hasOlder } = await page({ limit: 500 });
      while (hasOlder && items.length < 500) {
        const older = await page({ limit: 500 - items.length, before: items[0].id });
        [items, hasOlder] = [[...older.items, ...items], older.hasOlder];
      }
      return items;
    },
    createConversation: (provider: string, more: Partial<NewConversation> = {}) =>
      api("POST /api/conversations", { body: { id: crypto.randomUUID(), provider, cwd: folder, ...more } }),
    send: (id: string, text: string, more: Partial<NewMessage> = {}) =>
      api("POST /api/conversations/:id/messages", {
        params: { id },
        body: { id: crypto.randomUUID(), text, ...more },
      }),
    stop: (id: string, turnId?: string) =>
      api("POST /api/conversations/:id/stop", { params: { id }, body: { id: crypto.randomUUID(), turnId } }),
    answer: (card: Card, answer: Answer) =>
      api("POST /api/cards/:id/answer", {
        params: { id: card.id },
        body: { id: crypto.randomUUID(), ...answer },
      }),
    rules: async () => (await api("GET /api/rules")).rules,
    addRule: (pattern: string, effect = "allow", project = folder) =>
      api("POST /api/rules", { body: { id: crypto.randomUUID(), project, pattern, effect } }),
    setCommands: (commands: string, project = folder) =>
      api("PATCH /api/project", { body: { project, commands } }),
    setMode: (id: string, mode: string) =>
      api("PATCH /api/conversations/:id", { params: { id }, body: { mode } }),
    /** The oldest open card, of one conversation if given, once there is one. */
    untilCard: (conversationId?: string) =>
      until(
        async () => (await cards()).find((card) => !conversationId || card.conversationId === conversationId),
        "a card",
      ),
    untilState: (id: string, state: ConversationState) =>
      until(async () => {
        const found = await conversation(id);
        return found.state === state && found;
      }, `the state ${state}`),
  };
}

/** The label of the choice with this effect, as an answer. */
export function choose(card: Card, effect: string, text?: string): Answer {
  const choice = card.choices.find((each) => each.effect === effect);
  if (!choice) throw new Error(`No choice has the effect ${effect}: ${JSON.stringify(card.choices)}`);
  return { choices: [choice.label], text };
}
