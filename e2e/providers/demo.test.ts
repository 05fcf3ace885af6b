import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { endProcessTree } from "../../server/platform/processes/process-tree.ts";
import { choose } from "../rigs/api-client.ts";
import { startRelay } from "../rigs/relay.ts";
import { until } from "../rigs/until.ts";

test("the demo stops, resumes, asks, hears a denial's reason and touches nothing", async () => {
  await using relay = await startRelay();
  const { id } = await relay.createConversation("demo");
  await relay.send(id, "Hello");
  await relay.untilCard();
  await relay.stop(id);
  await relay.untilState(id, "idle");
  for (const worker of relay.workers()) endProcessTree(worker);
  await until(() => relay.workers().length === 0);

  await relay.send(id, "Again");
  await relay.answer(await relay.untilCard(), { choices: ["Ahoy"] });
  const approval = await relay.untilCard();
  expect(approval.detail).toContain('+  return "Ahoy, " + name;');
  await relay.answer(approval, choose(approval, "deny", "Too nautical"));
  await relay.untilState(id, "idle");

  const items = await relay.items(id);
  expect(items.at(-1)?.text).toContain("> Too nautical");
  expect(items.filter((item) => item.kind === "notice" && item.level !== "info")).toEqual([]);
  expect(readdirSync(relay.folder)).toEqual([]);
});
