import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { type Entry, type FinalState, having, violations } from "./ledger.ts";
import { soak } from "./soak.ts";

const SHORT = { seed: 1, cards: 300, kills: 16, restores: 1, conversations: 2 };

/** The home relay's, just before it was restored. */
let clean: { ledger: Entry[]; finalState: FinalState };

test("a short soak has every kind of event and fault, and loses and doubles nothing", async () => {
  const result = await soak(SHORT);
  expect(result.violations).toEqual([]);
  expect(result.counts["answers acknowledged"]).toBeGreaterThan(200);
  [clean] = result.checked;
}, 240_000);

const trigger = (when: string, action: string) => `CREATE TRIGGER planted AFTER ${when} BEGIN ${action}; END`;

test.if(FULL_RUN).each([
  [
    "stores one answer and delivers another",
    trigger(
      "UPDATE OF outcome ON requests WHEN NEW.rowid % 10 = 0",
      "UPDATE requests SET outcome = replace(NEW.outcome, ' answers ', ' mumbles ') WHERE id = NEW.id",
    ),
    "answer invented",
  ],
  [
    "keeps a cancelled message in its queue",
    trigger(
      "UPDATE OF state ON prompts WHEN NEW.state = 'cancelled'",
      "UPDATE prompts SET state = 'queued' WHERE id = NEW.id",
    ),
    "ran though cancelled",
  ],
  [
    "stores a deny rule as an allow rule",
    trigger("INSERT ON rules", "UPDATE rules SET effect = 'allow' WHERE id = NEW.id"),
    "ran though denied",
  ],
  [
    "forgets what an undo replaced",
    trigger(
      "UPDATE OF state ON checkpoints WHEN NEW.kind = 'undo'",
      "DELETE FROM checkpoints WHERE rowid = NEW.rowid",
    ),
    "file content lost",
  ],
  [
    "keeps an old message in its queue after a restore",
    trigger(
      `UPDATE OF state ON prompts WHEN NEW.state = 'cancelled'
       AND (SELECT queue_hold FROM conversations WHERE id = NEW.conversation_id) = 'restored'`,
      "UPDATE prompts SET state = 'queued' WHERE id = NEW.id",
    ),
    "ran after the restore",
  ],
])(
  "the ledger catches a relay that %s",
  async (_, plant, violation) => {
    const result = await soak({ ...SHORT, plant });
    expect(result.violations).toContainEqual(expect.stringContaining(violation));
  },
  240_000,
);

const rule = (effect: "allow" | "deny", stage: "added" | "removed"): Entry => ({
  rule: { program: "wipe", effect },
  stage,
});
const allowed: Entry[] = [{ asks: "wipe it" }, { got: "Allow", question: "wipe it" }];
const ended = (state: string, wanted: "done" | "stopped"): Entry => ({
  job: "job-0",
  state,
  wanted,
  output: "",
});

test.each<[string, (ledger: Entry[], finalState: FinalState) => unknown]>([
  ["answer lost", (ledger) => ledger.splice(0, Infinity, ...ledger.filter((entry) => !("got" in entry)))],
  ["answer doubled", (ledger) => ledger.push(...having(ledger, "got"))],
  ["two answers won", (ledger) => ledger.push(...having(ledger, "answered"))],
  ["answer invented", (ledger) => ledger.push(rule("allow", "removed"), ...allowed)],
  ["ran though denied", (ledger) => ledger.push({ answered: "Deny", question: "wipe it" }, ...allowed)],
  ["ran though denied", (ledger) => ledger.push(rule("deny", "added"), ...allowed)],
  [
    "asked in spite of a rule",
    (ledger) => ledger.push(rule("allow", "added"), { answered: "Allow", question: "wipe it" }, ...allowed),
  ],
  ["ran twice or out of order", (ledger) => ledger.reverse()],
  ["ran twice or out of order", (ledger) => ledger.push({ ran: "job-0" }, { ran: "job-0" })],
  ["prompt lost", (ledger) => ledger.push({ sent: "prompt-0-99999" })],
  ["ran though cancelled", (ledger) => ledger.push({ cancelled: having(ledger, "ran")[0].ran })],
  ["ran after its end", (ledger) => ledger.push(ended("stopped", "stopped"), { stillRuns: "job-0" })],
  ["job failed, not done", (ledger) => ledger.push(ended("failed", "done"))],
  ["job lost", (ledger) => ledger.push(ended("done", "done"))],
  ["file content lost", (ledger) => ledger.push({ filesAfter: "it", wanted: { a: "1" }, found: { a: "2" } })],
  ["file left behind", (ledger) => ledger.push({ filesAfter: "it", wanted: {}, found: { a: "1" } })],
  ["ran after the restore", (ledger) => ledger.push({ restored: true }, having(ledger, "ran")[0])],
  ["ran after the restore", (ledger) => ledger.push({ restored: true }, having(ledger, "got")[0])],
  ["transcript differs", (_, { replies }) => replies.push(...replies)],
  ["left open", (_, { openCards }) => openCards.push("Which?")],
])("the ledger notices (%#): %s", (kind, spoil) => {
  const { ledger, finalState } = structuredClone(clean);
  spoil(ledger, finalState);
  expect(violations(ledger, finalState)).toContainEqual(expect.stringContaining(kind));
});
