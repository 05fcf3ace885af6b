import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { Refusal } from "../../../shared/http/errors.ts";
import { openDatabase } from "../../platform/store/database.ts";
import { createEventLog } from "../../platform/store/event-log.ts";
import { createStore } from "../../platform/store/store.ts";
import { createAlarms } from "../../platform/store/time.ts";
import { createCards } from "./cards.ts";

const TIMEOUT_SECONDS = 100;

/** Cards on a real database and a clock that the test moves. Outcomes go to a table, as a worker's commands do. */
function open(path: string, clock: { now: number; failing: boolean }) {
  const store = createStore(openDatabase(path));
  const events = createEventLog(store);
  const alarms = createAlarms(() => clock.now);
  store.run("CREATE TABLE IF NOT EXISTS told (request TEXT, outcome TEXT)");
  const cards = createCards({
    store,
    events,
    alarms,
    timeoutSeconds: () => TIMEOUT_SECONDS,
    now: () => clock.now,
  });
  cards.on.changed(() => {
    if (clock.failing) throw new Error("cut off");
  });
  cards.on.outcome(
    (request, outcome) =>
      void store.run("INSERT INTO told VALUES (?, ?)", request.id, JSON.stringify(outcome)),
  );
  function close() {
    alarms.clearAll();
    store.close();
  }
  return { store, events, cards, close };
}

const small = fc.nat(3);
/** Fails the transaction halfway, as a crash would. */
const cutOff = fc.nat(5).map((roll) => roll === 0);
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ do: fc.constant("ask"), request: small, cutOff }) },
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constant("answer"),
      card: fc.nat(7),
      device: fc.nat(1),
      cutOff,
    }),
  },
  { weight: 1, arbitrary: fc.record({ do: fc.constant("stop"), request: small, cutOff }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant("sleep"), seconds: fc.nat(TIMEOUT_SECONDS) }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constant("restart") }) },
);

test("however answers, repeats, expiry, Stop and restarts interleave, each card settles once", async () => {
  const folder = mkdtempSync(join(tmpdir(), "beckon-cards-"));
  const seenStatuses = new Set<string>();
  const settlesOnce = fc.property(fc.array(step, { minLength: 10, maxLength: 40 }), (steps) => {
    const path = join(folder, `${crypto.randomUUID()}.db`);
    const clock = { now: 1_000_000, failing: false };
    let relay = open(path, clock);
    relay.store.run(
      "INSERT INTO conversations (id, title, titled, provider, cwd, mode, created_at, activity_at) VALUES ('c', 'Test', 1, 'demo', '/', 'agent', 0, 0)",
    );
    const logged = (type: string) =>
      relay.events.notableAfter(0).flatMap(({ event }) => (event.type === type ? event.card : []));
    const acknowledged = new Map<string, object>();

    function take(next): void {
      if (next.do === "sleep") clock.now += next.seconds * 1000;
      if (next.do === "stop") relay.cards.close(`r${next.request}`, "Stopped.");
      if (next.do === "ask") {
        const questions = [{ question: "One?" }, { question: "Two?" }].slice(next.request % 2);
        relay.cards.raise(
          {
            id: `r${next.request}`,
            conversationId: "c",
            route: "worker",
            body: { kind: "question", questions },
          },
          { conversationTitle: "Test", asker: "Test", mode: "agent" },
        );
      }
      if (next.do === "restart") {
        relay.close();
        relay = open(path, clock);
        relay.cards.expireOverdue();
      }
      const card = next.do === "answer" && logged("card_opened").at(-1 - (next.card % 3));
      if (!card) return;
      const text = `${card.id} by ${next.device}`;
      const result = relay.cards.answer(card.id, { id: text, text }, { name: `device ${next.device}` });
      expect(result).toEqual(acknowledged.get(card.id) ?? result);
      expect(Date.parse(result.settledAt)).toBeLessThan(Date.parse(card.expiresAt));
      acknowledged.set(card.id, result);
    }

    for (const next of steps) {
      clock.failing = "cutOff" in next && next.cutOff;
      try {
        take(next);
      } catch (error) {
        if (!(error instanceof Refusal && error.code === "card_closed") && error.message !== "cut off")
          throw error;
      }
    }
    clock.failing = false;
    clock.now += TIMEOUT_SECONDS * 1000;
    relay.cards.expireOverdue();

    const told = relay.store.all<{ request: string; outcome: string }>("SELECT * FROM told");
    const requests = relay.store.all<{ id: string }>("SELECT id FROM requests");
    expect(told.map(({ request }) => request).sort()).toEqual(requests.map(({ id }) => id).sort());
    for (const { id } of logged("card_opened")) {
      const news = logged("card_settled").filter((card) => card.id === id);
      const [settling, ...again] = news.filter(({ delivery }) => delivery !== "undeliverable");
      expect(again).toEqual([]);
      expect(settling.answer).toBe(acknowledged.get(id)?.answer);
      seenStatuses.add(settling.status);
      const isTold = told.some(({ outcome }) => outcome.includes(`${id} by`));
      if (settling.answer) expect(isTold || news.at(-1).delivery === "undeliverable").toBe(true);
      else expect(isTold).toBe(false);
    }
    relay.close();
  });
  await fc.assert(settlesOnce, { seed: 20_301, numRuns: 80 });
  rmSync(folder, { recursive: true });
  expect([...seenStatuses].sort()).toEqual(["answered", "closed", "expired"]);
});
