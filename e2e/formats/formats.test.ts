// A database of each released format opens whole in this version.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { migrations } from "../../server/platform/store/migrations.ts";
import { until } from "../rigs/until.ts";
import { openFixture } from "./fixture.ts";
import { readEverything } from "./reading.ts";

const formats = readdirSync(import.meta.dirname).filter((name) => name.startsWith("format-"));

test("the present format has a fixture: make one with make-fixture.ts", () => {
  expect(formats).toContain(`format-${migrations.length}`);
});

test.each(formats)(
  "%s shows all that it held, each item in its turn, and its open card can be answered",
  async (format) => {
    const folder = join(import.meta.dirname, format);
    await using relay = await openFixture(folder);
    const everything = await readEverything(relay);
    expect(everything).toMatchObject(await Bun.file(join(folder, "expected.json")).json());
    const { conversations, items } = everything;
    for (const [prompt, ...rest] of items.filter((_, index) => !conversations[index].archived)) {
      const ofTurn = [
        prompt,
        ...rest.filter(({ kind }) => ["thought", "tool", "agent", "notice"].includes(kind)),
      ];
      expect(ofTurn.length).toBeGreaterThan(1);
      expect(ofTurn.map(({ text, turnId }) => [text, turnId])).toEqual(
        ofTurn.map(({ text }) => [text, prompt.id]),
      );
    }
    expect(relay.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
    expect(relay.query("PRAGMA foreign_key_check")).toEqual([]);

    const card = await relay.untilCard();
    await relay.answer(card, { choices: ["Yes"] });
    await until(async () =>
      (await relay.items(card.conversationId)).some(({ text }) => text.includes('answer="Yes"')),
    );
  },
);

test.each(formats)("the migrations that made %s have not been edited", (format) => {
  const schemaOf = (db: Database) =>
    db.query("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").all();
  using released = new Database(join(import.meta.dirname, format, "beckon.db"), { readonly: true });
  using fresh = new Database();
  for (const migration of migrations.slice(0, Number(format.replace("format-", "")))) fresh.run(migration);
  expect(schemaOf(fresh)).toEqual(schemaOf(released));
});

test("a plan of format 11 is shown with its decision and feedback, and not as a failed call", () => {
  using db = new Database();
  for (const migration of migrations.slice(0, 11)) db.run(migration);
  const call = (plan: string) =>
    JSON.stringify({ tool: { title: "Approve Plan", status: "failed", input: JSON.stringify({ plan }) } });
  db.run(
    `INSERT INTO items (id, conversation_id, kind, running, created_at, details, text) VALUES
      ('1', 'c', 'tool', 0, 1, ?, 'Approve Plan'), ('p', 'c', 'notice', 0, 3, '{}', 'Going on with your answer.'),
      ('2', 'c', 'tool', 0, 4, ?, 'Approve Plan')`,
    [call("# First\n"), call("# Never decided")],
  );
  db.run(`
    INSERT INTO requests (id, conversation_id, route, state, body, outcome) VALUES ('r', 'c', 'prompt', 'done',
      '{"kind":"plan","plan":"# First"}', '{"kind":"decision","effect":"revise","feedback":"Shorter"}');
    INSERT INTO cards (id, conversation_id, request_id, status, blocking, settled_at, body)
      VALUES ('k', 'c', 'r', 'answered', 1, 2, '{}');
    INSERT INTO prompts (id, conversation_id, state, delivery, request_id, details, text)
      VALUES ('p', 'c', 'sent', 'first', 'r', '{}', '')`);
  db.run(migrations[11]);
  expect(
    db.query("SELECT kind, text, details ->> 'plan', details ->> '$.tool.status' FROM items").values(),
  ).toEqual([
    ["agent", "# First", "revise", null],
    ["notice", "Going on with your answer: Shorter", null, null],
    ["tool", "Hand in the plan", null, "done"],
  ]);
});

test("what the conversations of format 11 had cost is still spent, by provider and currency", () => {
  using db = new Database();
  for (const migration of migrations.slice(0, 11)) db.run(migration);
  const cost = (amount: number, currency: string) => JSON.stringify({ cost: { amount, currency } });
  const conversations = [
    ["claude", cost(1.5, "USD")],
    ["claude", cost(0.25, "USD")],
    ["claude", cost(2, "EUR")],
    ["codex", cost(3, "USD")],
    ["gemini", "{}"],
    ["gemini", "damaged"],
  ];
  for (const [provider, facts] of conversations) {
    db.run(
      `INSERT INTO conversations (id, provider, facts, title, titled, cwd, mode, created_at, activity_at)
       VALUES (?, ?, ?, '', 0, '', 'agent', 0, 0)`,
      [crypto.randomUUID(), provider, facts],
    );
  }
  db.run(migrations[11]);
  db.run("DELETE FROM conversations");
  expect(db.query("SELECT provider, currency, amount FROM provider_costs ORDER BY 1, 2").values()).toEqual([
    ["claude", "EUR", 2],
    ["claude", "USD", 1.75],
    ["codex", "USD", 3],
  ]);
});
