// An ordinary morning's work on a bookshop's site, acted by the puppet on a real relay.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { NewConversation } from "../../shared/conversations/commands.ts";
import type { AgentClient } from "../rigs/agent-client.ts";
import type { Puppet, PuppetTurn } from "../rigs/puppet.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { teamOf } from "../teamwork/rig.ts";
import { commitAll, writeFiles } from "../workspace/rig.ts";

export type Shop = Awaited<ReturnType<typeof openShop>>;

export interface Started {
  id: string;
  turn: PuppetTurn;
}

const BASKET_BEFORE = `import type { Line } from "./line";

export function total(lines: Line[]) {
  let sum = 0;
  for (const line of lines) {
    sum += line.price * line.count;
  }
  return sum.toFixed(2);
}
`;

const BASKET_AFTER = `import type { Line } from "./line";

export function total(lines: Line[]) {
  let cents = 0;
  for (const line of lines) {
    cents += line.cents * line.count;
  }
  return (cents / 100).toFixed(2);
}
`;

const BASKET_TEST = `import { total } from "./basket";

test("keeps every cent", () => {
  const book = { cents: 835, count: 3 };
  expect(total([book])).toBe("25.05");
});
`;

/** The puppet under a name that reads well on a screen. */
export function asCoder(puppet: Puppet): object {
  return { puppet: { ...puppet.providers.puppet, label: "Coder" } };
}

/** The two projects, before any work. */
export function makeShop(relay: TestRelay, puppet: Puppet) {
  const folder = join(relay.userHome, "bookshop");
  const warehouse = join(relay.userHome, "warehouse");
  mkdirSync(warehouse);
  writeFiles(folder, { "src/basket.ts": BASKET_BEFORE, "site/index.html": "<h1>Bookshop</h1>" });
  commitAll(folder);

  async function start(title: string, prompt: string, more: Partial<NewConversation> = {}): Promise<Started> {
    const { id } = await relay.createConversation("puppet", { title, cwd: folder, ...more });
    await relay.send(id, prompt);
    return { id, turn: await teamOf(relay, puppet).turnWith(prompt) };
  }

  return { folder, warehouse, start };
}

export async function openShop(relay: TestRelay, puppet: Puppet) {
  const { folder, warehouse, start } = makeShop(relay, puppet);
  const [notes, basket, stock] = await Promise.all([
    start("Release notes", "Draft the release notes"),
    start("Basket total is a cent off", "Some baskets are a cent off at checkout. Find out why, and fix it."),
    start("Stock service", "Start a service that tracks stock", { cwd: warehouse }),
  ]);
  notes.turn.say("The notes are drafted.");
  notes.turn.end();
  await relay.untilState(notes.id, "idle");
  fixBasket(basket.turn, folder);
  const databaseChosen = askForDatabase(await stock.turn.tools());
  await relay.untilCard(stock.id);

  async function askToPush(): Promise<{ decided: Promise<string> }> {
    const decided = basket.turn.askToRun("git push origin fix/basket-cents");
    await relay.untilCard(basket.id);
    return { decided };
  }

  return { folder, notes, basket, stock, databaseChosen, start, askToPush };
}

export function showCall(turn: PuppetTurn, title: string, kind: string, more: object = {}): void {
  const toolCallId = crypto.randomUUID();
  turn.update({ sessionUpdate: "tool_call", toolCallId, title, kind, status: "completed", ...more });
}

export function editBasket(turn: PuppetTurn, folder: string): void {
  const path = join(folder, "src/basket.ts");
  writeFiles(folder, { "src/basket.ts": BASKET_AFTER, "src/basket.test.ts": BASKET_TEST });
  turn.think("A cent off suggests floating point.");
  showCall(turn, "Read src/basket.ts", "read");
  showCall(turn, "Edit src/basket.ts", "edit", {
    content: [{ type: "diff", path, oldText: BASKET_BEFORE, newText: BASKET_AFTER }],
  });
}

function fixBasket(turn: PuppetTurn, folder: string): void {
  editBasket(turn, folder);
  showCall(turn, "bun test", "execute", {
    rawInput: { command: "bun test" },
    content: [{ type: "content", content: { type: "text", text: "14 pass\n0 fail" } }],
  });
  turn.say("Prices were added as floats. `src/basket.ts` now counts **whole cents**, and the tests pass.");
}

export function askForDatabase(tools: AgentClient): Promise<void> {
  return ask(tools, {
    question: "Which database should this use?",
    note: "The schema has no migrations yet.",
    multiSelect: false,
    options: [
      { label: "PostgreSQL", description: "Needs a server" },
      { label: "SQLite", description: "One file" },
    ],
  });
}

/** Settles when the card closes, however long that takes. */
export async function ask({ client }: AgentClient, question: object): Promise<void> {
  const call = { name: "ask_user", arguments: { questions: [question] } };
  const keptAlive = { onprogress: () => undefined, resetTimeoutOnProgress: true };
  await client.callTool(call, undefined, keptAlive).catch(() => undefined);
}
