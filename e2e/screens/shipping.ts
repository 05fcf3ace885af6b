// The tour's stops from a commit to a merge.
import { makeRepository } from "../jobs/rig.ts";
import { button } from "../rigs/browser.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { setHook, shippingOf, startGitHub } from "../shipping/rig.ts";
import { git, writeFiles } from "../workspace/rig.ts";
import type { Guide } from "./tour.ts";

export async function shipping({ page, go, press, stop, sheet }: Guide, relay: TestRelay): Promise<void> {
  using github = startGitHub(relay.userHome);
  const folder = makeRepository(relay, "till");
  const hosted = github.host(folder);
  git(folder, "checkout", "-b", "round-the-vat");
  writeFiles(folder, { "src/vat.ts": "export const vat = 0.2;\n", "README.md": "A till\n" });
  setHook(folder, "pre-commit", "echo 'src/vat.ts:1 no magic numbers'; exit 1");
  const { id } = await relay.createConversation("puppet", { cwd: folder, title: "Round the VAT once" });
  const ship = shippingOf(relay, id);

  await go(`/c/${id}/changes`);
  await button(page, "Commit").click();
  await stop("Commit", "Untick all");
  await press("Commit 2 files");
  await stop("A refusing hook", "Ask the agent to fix it");
  setHook(folder, "pre-commit", "");
  await ship.run("commit");
  await ship.run("push");
  await sheet("Open pull request", "Open pull request", "Description");
  await ship.run("pull_request");
  hosted.setCheck(1, "lint", "SUCCESS");
  hosted.setCheck(1, "test (ubuntu-latest)", "FAILURE");
  hosted.comment(1, "Should this come from the settings?", { path: "src/vat.ts", line: 1 });
  await sheet("A pull request", "Pull request #1", "Send to agent");
  await press("Other steps");
  await stop("Other steps", "Update from main");
  await sheet("Merge", "#1 into main", "A check has failed");
}
