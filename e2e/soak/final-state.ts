import { wasStartedWith } from "../../server/platform/processes/process-table.ts";
import type { SettledCard } from "../../shared/cards/cards.ts";
import type { Item } from "../../shared/conversations/items.ts";
import { isAlive } from "../rigs/puppet-relay.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { type Entry, type FinalState, having } from "./ledger.ts";

/** Reads what the owner would see, then stops the relay with its agents and looks at what is left. */
export async function readFinalState(relay: TestRelay, ledger: Entry[]): Promise<FinalState> {
  const history = (await wholeHistory(relay)).map((card) => ({
    ...card,
    question: card.detail ?? card.question,
  }));
  const openCards = (await relay.cards()).map(({ question }) => question);
  const conversations = relay.query<{ id: string }>("SELECT id FROM conversations WHERE provider = 'soak'");
  const replies = await Promise.all(conversations.map(({ id }) => wholeReplies(relay, id)));
  const turns = relay.query<FinalState["turns"][number]>(
    `SELECT substr(prompts.text, 1, instr(prompts.text, ' ') - 1) AS prompt, outcome,
       coalesce(items.text, undone.text) AS closing
     FROM turns LEFT JOIN prompts USING (id) LEFT JOIN items ON items.id = closing_item
       LEFT JOIN rewound_items AS undone ON undone.id = closing_item`,
  );
  const started = [...relay.workers(), ...relay.jobs(), ...having(ledger, "pid")].map(({ pid }) => pid);
  await relay.run("stop", "--all");
  const faults = [
    ...relay.query<object>("PRAGMA integrity_check"),
    ...relay.query<object>("PRAGMA foreign_key_check"),
  ];
  const databaseFaults = faults.map((row) => Object.values(row).join(" ")).filter((fault) => fault !== "ok");
  return {
    history,
    openCards,
    replies,
    turns,
    livingProcesses: started.filter(isOurs(relay)),
    databaseFaults,
  };
}

/** The number of a process that ended long ago may be another's by now. */
function isOurs(relay: TestRelay): (pid: number) => boolean {
  return (pid) => isAlive(pid) && wasStartedWith(pid, `HOME=${relay.userHome}`);
}

async function wholeHistory(relay: TestRelay): Promise<SettledCard[]> {
  const all: SettledCard[] = [];
  let cursor: string | undefined;
  do {
    const page = await relay.api("GET /api/cards/history", { query: { limit: 200, cursor } });
    all.push(...page.cards);
    cursor = page.nextCursor;
  } while (cursor);
  return all;
}

async function wholeReplies(relay: TestRelay, id: string): Promise<string> {
  const all: Item[] = [];
  for (let hasOlder = true; hasOlder; ) {
    const page = await relay.api("GET /api/conversations/:id/items", {
      params: { id },
      query: { limit: 500, before: all[0]?.id },
    });
    all.unshift(...page.items);
    hasOlder = page.hasOlder;
  }
  return all.flatMap(({ kind, text }) => (kind === "agent" ? text : [])).join("");
}
