import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listProcesses, wasStartedWith } from "../server/platform/processes/process-table.ts";
import {
  button,
  expect,
  openConversation,
  sendMessage,
  testWithServiceWorker as test,
  untilInstalled,
} from "./rigs/browser.ts";
import { FULL_RUN } from "./rigs/full-run.ts";
import { createScratch } from "./rigs/relay.ts";
import { copySources } from "./rigs/source-copy.ts";
import { until } from "./rigs/until.ts";

test.skip(!FULL_RUN, "It builds the app several times, so only `bun run test:full` has it.");

test("bun run dev shows an edit in the open page, survives a broken one, and leaves nothing behind", async ({
  page,
}) => {
  await using scratch = createScratch({ command: [process.execPath, "e2e/dev.ts"] });
  copySources(scratch.folder, "e2e");
  // Its own scratch home goes inside this one, which is removed whatever happens.
  const TMPDIR = join(scratch.root, "t");
  mkdirSync(TMPDIR);
  const { child, output, done } = scratch.spawn([], { TMPDIR });
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(async () => {
    child.kill("SIGINT");
    await done;
  });
  const [, userHome, link] = await until(
    () => /Home folder: (.+)\/\.beckon\nSign in: (\S+)/.exec(output.stdout),
    output,
  );
  await page.goto(link);
  await untilInstalled(page);

  // Not Home, where any build reloads at once.
  await page.goto(new URL("/archived", link).href);
  await expect(page.getByText("Nothing is archived")).toBeVisible();
  const path = join(scratch.folder, "app/screens/home/archived.tsx");
  const source = readFileSync(path, "utf8");
  writeFileSync(path, `${source}\nconst broken = ;`);
  await until(() => output.stdout.includes("Waiting for the next edit"), output);
  expect(output.stderr).toContain("archived.tsx");
  writeFileSync(path, source.replace("Nothing is archived", "The edited label"));
  await expect(page.getByText("The edited label")).toBeVisible({ timeout: 40_000 });
  await button(page, "Back").click();

  await openConversation(page, "Release notes");
  await sendMessage(page, "Shorter, please");
  await expect(page.getByText("Noted.")).toBeVisible();
  await button(page, "Back").click();
  await button(page, "SQLite").click();
  await openConversation(page, "Stock service");
  await expect(page.getByText("Thank you.")).toBeVisible();

  const running = () => listProcesses().filter(({ pid }) => wasStartedWith(pid, `HOME=${userHome}`));
  expect(running()).not.toEqual([]);
  child.kill("SIGINT");
  expect((await done).code).toBe(0);
  await until(() => running().length === 0);
  expect(existsSync(userHome)).toBe(false);
  expect(existsSync(join(scratch.home, "beckon.db"))).toBe(false);
});
