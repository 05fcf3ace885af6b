import { button, composer, expect, openNew } from "../rigs/browser.ts";
import { until } from "../rigs/until.ts";
import { test } from "./with-claude.ts";

test("typing in New, and later in the resting conversation, starts the agent that then takes the message", async ({
  phone,
  relay,
  model,
}) => {
  await openNew(phone, { agent: "Claude", folder: relay.folder });
  for (const words of ["Paint the shed", "And the door"]) {
    expect(relay.workers()).toEqual([]);
    await composer(phone).fill(words);
    const worker = await until(() => relay.workers()[0]);
    await button(phone, "Send").click();
    await model.sent(words);
    await relay.untilState(worker.conversationId, "idle");
    expect(relay.workers()).toEqual([worker]);
    process.kill(worker.pid, "SIGTERM");
    await until(() => relay.workers().length === 0);
  }
});
