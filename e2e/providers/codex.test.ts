// What only Codex does. Part of the matrix.

import { expect, test } from "bun:test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { openBench } from "./bench.ts";

const inFullRun = test.if(FULL_RUN);

inFullRun(
  "a question that it does not wait for keeps the turn open, and the answer reaches the model",
  async () => {
    await using bench = await openBench("codex");
    const tool = {
      name: /request_user_input_async$/,
      input: { questions: [{ title: "Which colour?", options: ["Red", "Blue"] }] },
    };
    await bench.begin("Ask me", [{ tool }, { text: "Going on" }, { when: "Mauve", text: "Understood" }]);
    await bench.expectSoon(async () => (await bench.replies()).includes("Going on"), "the reply");
    await bench.relay.answer(await bench.card(), { text: "Mauve" });
    await bench.idle();
    expect((await bench.replies()).at(-1)).toBe("Understood");
    expect(bench.history()).not.toContain("cancelled the question");
  },
);

inFullRun("a sub-agent that outlives its turn shows as a task until it ends", async () => {
  await using bench = await openBench("codex");
  const rest = Promise.withResolvers<void>();
  const tool = {
    name: /spawn_agent$/,
    input: { task_name: "count", message: "Go and count", fork_turns: "none" },
  };
  const steps = [
    { tool },
    { when: "Delegate this", text: "Started" },
    { text: "Seven sheds", hold: rest.promise },
  ];
  await bench.turn("Delegate this", steps);
  expect(await bench.tasks()).toMatchObject([{ kind: "subagent", title: "count", status: "running" }]);
  rest.resolve();
  expect((await bench.finishedTask()).status).toBe("done");
});
