import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { migrations } from "../store/migrations.ts";
import { createStore } from "../store/store.ts";
import { createGuesses } from "./guesses.ts";
import { createSignInLinks } from "./sign-in-links.ts";

test("a link lasts ten minutes", () => {
  const db = new Database(":memory:");
  for (const migration of migrations) db.run(migration);
  let now = 0;
  const links = createSignInLinks(createStore(db), () => now);
  const [early, late] = [links.create("https://a.example"), links.create("https://a.example")];
  now = 599_000;
  expect(links.redeem(early.url)).toBe(true);
  now = 600_000;
  expect(links.redeem(late.code)).toBe(false);
});

test("wrong guesses count for a minute, for each address and for all together", () => {
  let now = 0;
  const guesses = createGuesses(() => now);
  for (let count = 0; count < 10; count++) guesses.wrong("one");
  expect(() => guesses.check("one")).toThrow("Wait 60 seconds");
  expect(() => guesses.check("another")).not.toThrow();
  for (let count = 0; count < 90; count++) guesses.wrong(`address ${count}`);
  expect(() => guesses.check("another")).toThrow();
  now = 60_000;
  expect(() => guesses.check("one")).not.toThrow();
});
