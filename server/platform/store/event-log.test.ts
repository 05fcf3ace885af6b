import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { createEventLog } from "./event-log.ts";
import { migrations } from "./migrations.ts";
import { createStore } from "./store.ts";

function setUp(kept?: number) {
  const db = new Database(":memory:");
  for (const migration of migrations) db.run(migration);
  const store = createStore(db);
  const events = createEventLog(store, kept);
  const announce = (conversationId: string) =>
    events.announce({ type: "conversation_deleted", conversationId });
  return { store, events, announce };
}

test("listeners hear of a transaction once, after its commit and in order, and never of one that failed", () => {
  const { store, events, announce } = setUp();
  const heard: string[][] = [];
  events.listen(({ relay }) => relay[0].event.conversationId === "a" && announce("caused by a"));
  events.listen(({ relay }) => heard.push(relay.map(({ event }) => event.conversationId)));

  expect(() =>
    store.commit(() => {
      announce("lost");
      throw new Error("full");
    }),
  ).toThrow("full");
  store.commit(() => {
    announce("a");
    announce("b");
    expect(heard).toEqual([]);
  });
  expect(heard).toEqual([["a", "b"], ["caused by a"]]);
});

test("the log is trimmed but for news, and a cursor from before what it keeps is refused, not served with a gap", () => {
  const { store, events, announce } = setUp(10);
  announce("news");
  for (let count = 2; count <= 35; count++) events.announce({ type: "changed", topic: "grants" });
  expect(store.one("SELECT count(*) AS count FROM events")).toEqual({ count: 16 });
  expect(events.since(25)).toHaveLength(10);
  expect(events.since(35)).toEqual([]);
  expect(events.since(19)).toBeUndefined();
  expect(events.notableAfter(0)).toMatchObject([{ cursor: 1 }]);
});
