// The browser's `test`, with the real Claude Code on the scripted model.
import { withAgents } from "../rigs/agents.ts";
import { test as base } from "../rigs/browser.ts";
import { type Model, startModel } from "../rigs/model.ts";

export const test = base.extend<{ model: Model }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const model = startModel();
    await use(model);
    await model.stop();
  },
  relayOptions: async ({ model }, use) => use(withAgents(model.url, "claude")),
});
