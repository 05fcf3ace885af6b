import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { type FinalState, type Ledger, violations } from "./ledger.ts";
import { soak } from "./soak.ts";

let clean: { ledger: Ledger; finalState: FinalState };

test("a short soak loses and doubles nothing", async () => {
  const result = await soak({ seed: 1, cards: 300, kills: 20, conversations: 3 });
  expect(result.violations).toEqual([]);
  expect(Object.keys(result.counts.kills).sort()).toEqual(["agent", "relay", "worker"]);
  expect(result.counts.answers).toBeGreaterThan(200);
  clean = result;
}, 240_000);

test.if(FULL_RUN)(
  "the ledger catches a relay that stores one answer and delivers another",
  async () => {
    const plant = `CREATE TRIGGER planted AFTER UPDATE OF outcome ON requests WHEN NEW.rowid % 10 = 0 BEGIN
    UPDATE requests SET outcome = replace(NEW.outcome, ' answers ', ' mumbles ') WHERE id = NEW.id; END`;
    const result = await soak({ seed: 2, cards: 60, kills: 0, conversations: 2, plant });
    expect(result.violations).toContainEqual(expect.stringMatching(/^answer invented/));
  },
  240_000,
);

test.each<[string, (ledger: Ledger, finalState: FinalState) => unknown]>([
  ["answer lost", (ledger) => (ledger.agents = ledger.agents.filter((entry) => !("got" in entry)))],
  ["answer doubled", ({ agents }) => agents.push(...agents.filter((entry) => "got" in entry))],
  ["two answers won", ({ answers }) => answers.push(...answers)],
  ["ran twice or out of order", ({ agents }) => agents.reverse()],
  ["prompt lost", ({ prompts }) => prompts.push("prompt-0-99999")],
  ["transcript differs", (_, { replies }) => replies.push(replies[0] ?? "")],
  ["left open", (_, { openCards }) => openCards.push("Which?")],
])("the ledger notices: %s", (kind, spoil) => {
  const { ledger, finalState } = structuredClone({ ledger: clean.ledger, finalState: clean.finalState });
  spoil(ledger, finalState);
  expect(violations(ledger, finalState)).toContainEqual(expect.stringContaining(kind));
});
