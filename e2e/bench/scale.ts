import { startRelay } from "../rigs/relay.ts";
import { compare, report, timed } from "./figures.ts";
import { seed } from "./seed.ts";

const ITEMS_EACH = 500;

export async function scale(): Promise<void> {
  await using small = await filled(200);
  await using large = await filled(2000);
  const requests = {
    "List conversations": () => "/api/conversations",
    "List those that failed": () => "/api/conversations?state=failed",
    "Open one": (id: string) => `/api/conversations/${id}/items`,
    "Search for a common word": () => "/api/search?q=relay",
    "Search for two words": () => "/api/search?q=owner+token",
    "Search for what is not there": () => "/api/search?q=zeppelin",
  };
  for (const [name, pathOf] of Object.entries(requests)) {
    const [value, baseline] = await compare(101, large.timer(pathOf), small.timer(pathOf));
    report({
      what: `${name}, at 2,000 conversations and 1,000,000 items`,
      value,
      unit: "ms",
      baseline,
      against: "at a tenth",
      target: { mostTimes: 2 },
    });
  }
}

async function filled(conversations: number) {
  const relay = await startRelay();
  const ids = await seed(relay, Array(conversations).fill(ITEMS_EACH));
  const headers = { authorization: `Bearer ${relay.token}` };
  let round = 0;
  const timer = (pathOf: (id: string) => string) => () =>
    timed(async () => {
      const response = await fetch(relay.url + pathOf(ids[(round++ * 37) % ids.length] ?? ""), { headers });
      if (!response.ok) throw new Error(await response.text());
      await response.text();
    });
  return { timer, [Symbol.asyncDispose]: relay.close };
}
