// The tour's stops for agents that run in a plain terminal.
import { standInTerminal } from "../handover/stand-in-terminal.ts";
import { expect } from "../rigs/browser.ts";
import type { TestRelay } from "../rigs/relay.ts";
import type { Guide } from "./tour.ts";

export async function inTerminals({ page, go, stop, screen, sheet }: Guide, relay: TestRelay): Promise<void> {
  await using terminal = standInTerminal(relay, "codex");
  await terminal.prompt("Upgrade the linter");
  await terminal.ask("bun add --dev oxlint")();
  await screen("Waiting at the desk", "/", "Waiting at the desk");
  await page.getByRole("link", { name: "Upgrade the linter" }).click();
  await stop("A turn in a terminal", "once this turn has ended");
  await terminal.finish("The linter is upgraded, and finds nothing.");
  await expect(page.getByRole("button", { name: "Take over" })).toBeEnabled();
  await sheet("Take over", "Take over", "Close it there");
  await go("/");
}
