import type { Database } from "bun:sqlite";
import { once } from "node:events";
import { startRelay } from "../rigs/relay.ts";
import { compare, report, timed } from "./figures.ts";
import { seed } from "./seed.ts";

const ITEMS_EACH = 500;
const TURNS_EACH = 25;
/** What is rare is as frequent at both sizes, so that both give the same page. */
const RARE = 5;

const PATHS = {
  "List conversations": "/api/conversations",
  "List those that are idle": "/api/conversations?state=idle",
  "List those that are working": "/api/conversations?state=working",
  "List those that wait": "/api/conversations?state=waiting",
  "List those that failed": "/api/conversations?state=failed",
  "List those that are unread": "/api/conversations?unread=true",
  "List those that are archived": "/api/conversations?archived=true",
  "List those of a busy folder": "/api/conversations?cwd=/projects/0",
  "List those of a rare folder": "/api/conversations?cwd=/projects/rare",
  "List those of a rare group": "/api/conversations?group=Rare",
  "List those that failed in a busy folder": "/api/conversations?state=failed&cwd=/projects/0",
  "List the folders and groups": "/api/filters",
  "Open one": "/api/conversations/:id/items",
  "Search for a common word": "/api/search?q=relay",
  "Search for two words": "/api/search?q=owner+token",
  "Search for what is not there": "/api/search?q=zeppelin",
  "Search for one letter": "/api/search?q=a",
  "Search for two letters": "/api/search?q=to",
  "Search for a start of three letters": "/api/search?q=con",
  "Search for a start that many words share": "/api/search?q=conversa",
  "Search for a start of 13 letters": "/api/search?q=conversations",
  "Search for the start of every title": "/api/search?q=job",
};

export async function scale(): Promise<void> {
  await using small = await filled(200);
  await using large = await filled(2000);
  const timers = [
    ["Home, over a new socket", large.home, small.home] as const,
    ...Object.entries(PATHS).map(([name, path]) => [name, large.timer(path), small.timer(path)] as const),
  ];
  for (const [name, ofLarge, ofSmall] of timers) {
    const [value, baseline] = await compare(101, ofLarge, ofSmall);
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
  const ids = await seed(relay, Array(conversations).fill(ITEMS_EACH), addHistory);
  const headers = { authorization: `Bearer ${relay.token}` };
  let round = 0;
  const timer = (path: string) => () =>
    timed(async () => {
      const id = ids[(round++ * 37) % ids.length] ?? "";
      const response = await fetch(relay.url + path.replace(":id", id), { headers });
      if (!response.ok) throw new Error(await response.text());
      await response.text();
    });
  const home = () =>
    timed(async () => {
      const socket = new WebSocket(`${relay.url.replace("http", "ws")}/api/live`, { headers });
      await once(socket, "message");
      socket.close();
    });
  return { timer, home, [Symbol.asyncDispose]: relay.close };
}

/** Ten conversations a day, each with its turns, answered cards and changed lines. The oldest are the rare ones. */
function addHistory(db: Database): void {
  const oldest = (group: number) =>
    `rowid IN (SELECT rowid FROM conversations ORDER BY rowid DESC LIMIT ${RARE} OFFSET ${group * RARE})`;
  const inTerminal = (state: string) => `json_object('state', '${state}')`;
  db.run(`
    UPDATE conversations SET
      activity_at = activity_at - rowid * 8640000, cwd = '/projects/' || (rowid % 2 * (rowid % 9)),
      archived = rowid % 3 = 0, reviewed = rowid % 5 != 0, group_name = iif(rowid % 4, NULL, 'Group ' || (rowid % 5)),
      changes = iif(rowid % 2, NULL, '{"files":3,"added":40,"removed":12}');
    UPDATE conversations SET source_cwd = cwd, cwd = '/worktrees/' || rowid WHERE rowid % 8 = 0;
    UPDATE conversations SET archived = 0, source_cwd = NULL, cwd = '/projects/0', failed = 1 WHERE ${oldest(0)};
    UPDATE conversations SET archived = 0, unread = 1 WHERE ${oldest(1)};
    UPDATE conversations SET archived = 0, source_cwd = NULL, cwd = '/projects/rare', group_name = 'Rare' WHERE ${oldest(2)};
    UPDATE conversations SET archived = 0, terminal = ${inTerminal("working")} WHERE ${oldest(3)};
    UPDATE conversations SET archived = 0, terminal = ${inTerminal("waiting")} WHERE ${oldest(4)};

    INSERT INTO turns (id, conversation_id, mode, started_at, phase, outcome)
      WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${TURNS_EACH})
      SELECT id || n, id, 'agent', activity_at - n, 'ended', 'finished' FROM conversations, numbers;
    INSERT INTO prompts (id, conversation_id, state, delivery, details, text)
      SELECT id, conversation_id, 'sent', 'queue', '{}', 'Go on' FROM turns;
    INSERT INTO requests (id, conversation_id, route, state, body)
      SELECT id, conversation_id, 'worker', 'delivered', '{}' FROM turns;
    INSERT INTO cards (id, conversation_id, request_id, status, blocking, settled_at, body)
      SELECT id, conversation_id, id, 'answered', 1, started_at, '{}' FROM turns;

    -- Code has many names that start alike.
    UPDATE items SET text = text || ' conversation' || (position % 499) WHERE kind = 'agent' AND position % 10 = 0;`);
}
