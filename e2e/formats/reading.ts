import type { ApiClient } from "../rigs/api-client.ts";

/** All that the owner can see of a relay's stored data. */
export async function readEverything({ api, items }: ApiClient) {
  const pages = await Promise.all(
    [false, true].map((archived) => api("GET /api/conversations", { query: { archived } })),
  );
  const conversations = pages.flatMap((page) => page.conversations);
  const each = <T>(read: (id: string) => Promise<T>) => Promise.all(conversations.map(({ id }) => read(id)));
  const withoutTimes = ({ id, name }: { id: string; name: string }) => ({ id, name });
  return {
    conversations,
    items: await each(items),
    teamwork: await each((id) => api("GET /api/conversations/:id/teamwork", { params: { id } })),
    schedules: (await api("GET /api/schedules")).schedules,
    cards: (await api("GET /api/cards")).cards,
    history: (await api("GET /api/cards/history")).cards,
    grants: (await api("GET /api/grants")).grants,
    rules: (await api("GET /api/rules")).rules,
    projects: (await api("GET /api/projects")).projects,
    devices: (await api("GET /api/devices")).devices.map(withoutTimes),
    peers: (await api("GET /api/peers")).peers,
    previews: (await api("GET /api/previews")).previews.map(({ id, token, label }) => ({ id, token, label })),
    hits: (await api("GET /api/search", { query: { q: "sheep" } })).hits,
  };
}
