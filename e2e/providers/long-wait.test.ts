// Every agent gives up on a tool call within ten minutes unless told otherwise. Runs in `test:full`.

import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { openBench } from "./bench.ts";
import { rows } from "./rows.ts";

const HOLD_MS = 11 * 60_000;

for (const { id, askUser } of rows) {
  if (!askUser || !FULL_RUN) continue;
  test.concurrent(
    `${id} waits on ask_user for over ten minutes`,
    async () => {
      await using bench = await openBench(id);
      await bench.begin("Ask me", [{ tool: askUser({ questions: [{ question: "Paint the shed?" }] }) }]);
      const card = await bench.card();
      await Bun.sleep(HOLD_MS);
      expect(bench.model.requests).toHaveLength(1);
      await bench.relay.answer(card, { text: "Only the door" });
      await bench.idle();
      expect(bench.history()).toContain("Only the door");
    },
    HOLD_MS + 5 * 60_000,
  );
}
