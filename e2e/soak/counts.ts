// How often each kind of thing has happened in the soak. One that never has leaves its checks with nothing to look at.
import { type Entry, having, rulesInForce } from "./ledger.ts";
import type { World } from "./world.ts";

export function countKinds({ home, laptop, server, kills, otherFaults }: World): Record<string, number> {
  const ledgers = [home, laptop, server].map((machine) => machine.readLedger());
  const all = ledgers.flat();
  const byRule = ledgers.flatMap(verdictsByRule);
  const count = <T>(from: T[], fits: (each: T) => boolean): number => from.filter(fits).length;
  const killed = (kind: string): number => count(kills, (kill) => kill.kind === kind);
  const [answers, got, jobs] = [having(all, "answered"), having(all, "got"), having(all, "job")];
  const [, atLaptop, atServer] = ledgers.map((ledger) => having(ledger, "answered").length);
  return {
    "answers acknowledged": answers.length,
    "answers to a peer through the home relay": atLaptop,
    "answers to a peer from a notification": atServer,
    "answers through a terminal's hook": count(got, ({ question }) => question.includes("terminal")),
    "approvals allowed by the owner": count(answers, ({ answered }) => answered === "Allow"),
    "approvals denied by the owner": count(answers, ({ answered }) => answered === "Deny"),
    "approvals allowed by a rule": count(byRule, (verdict) => verdict === "Allow"),
    "approvals denied by a rule": count(byRule, (verdict) => verdict === "Deny"),
    "rules added and removed": count(having(all, "rule"), ({ stage }) => stage === "removed"),
    "messages sent": having(all, "sent").length,
    "messages cancelled": having(all, "cancelled").length,
    "turns that an agent started": home.relay.query("SELECT 1 FROM turns WHERE unprompted").length,
    "undos that changed files": count(
      having(all, "filesAfter"),
      ({ filesAfter, found }) =>
        filesAfter.startsWith("undoing") && Object.keys(found).some((name) => name.startsWith("new-")),
    ),
    "jobs run to their end": count(jobs, ({ state }) => state === "done"),
    "jobs stopped": count(jobs, ({ state }) => state === "stopped"),
    "relays killed": killed("relay"),
    "workers killed": killed("worker"),
    "agents killed": killed("agent"),
    ...otherFaults(),
  };
}

function verdictsByRule(ledger: Entry[]): string[] {
  const rules = rulesInForce(ledger);
  return having(ledger, "got").flatMap(({ got, question }) => (rules.get(question)?.must ? got : []));
}
