import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { soakMachines } from "./machines.ts";

test("three relays lose and double nothing while each is killed and each link is cut", async () => {
  const size = FULL_RUN ? { rounds: 40, conversations: 3 } : { rounds: 2, conversations: 1 };
  const { counts, violations } = await soakMachines({ seed: 1, ...size });
  if (FULL_RUN) console.log(counts);
  expect(violations).toEqual([]);
  expect(counts.pushes).toBeGreaterThan(5 * size.rounds);
}, 900_000);
