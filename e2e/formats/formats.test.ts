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

test.each(formats)("%s shows all that it held, and its open card can be answered", async (format) => {
  const folder = join(import.meta.dirname, format);
  await using relay = await openFixture(folder);
  expect(await readEverything(relay)).toMatchObject(await Bun.file(join(folder, "expected.json")).json());
  expect(relay.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  expect(relay.query("PRAGMA foreign_key_check")).toEqual([]);

  const card = await relay.untilCard();
  await relay.answer(card, { choices: ["Yes"] });
  await until(async () =>
    (await relay.items(card.conversationId)).some(({ text }) => text.includes('answer="Yes"')),
  );
});

test.each(formats)("the migrations that made %s have not been edited", (format) => {
  const schemaOf = (db: Database) =>
    db.query("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").all();
  using released = new Database(join(import.meta.dirname, format, "beckon.db"), { readonly: true });
  using fresh = new Database();
  for (const migration of migrations.slice(0, Number(format.replace("format-", "")))) fresh.run(migration);
  expect(schemaOf(fresh)).toEqual(schemaOf(released));
});

test.each(formats)("the items of %s know their turn", async (format) => {
  await using relay = await openFixture(join(import.meta.dirname, format));
  const { conversations } = await relay.api("GET /api/conversations");
  for (const { id } of conversations) {
    const [prompt, ...rest] = await relay.items(id);
    const ofTurn = [
      prompt,
      ...rest.filter(({ kind }) => ["thought", "tool", "agent", "notice"].includes(kind)),
    ];
    expect(ofTurn.length).toBeGreaterThan(1);
    expect(ofTurn.map(({ text, turnId }) => [text, turnId])).toEqual(
      ofTurn.map(({ text }) => [text, prompt.id]),
    );
  }
});
