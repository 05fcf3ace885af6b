import type { Page } from "@playwright/test";
import { button, expect, test } from "../rigs/browser.ts";
import { commitAll, git, PNG, SCRIPTED_SVG, writeFiles } from "../workspace/rig.ts";
import { code, comment, finishTool, line, manyFiles } from "./rig.ts";

const open = (page: Page, path: string) => page.goto(new URL(path, page.url()).href);
const topOf = async (page: Page, text: string) =>
  Math.round((await line(page, text).boundingBox({ timeout: 9000 })).y);

test("Changes follows the agent, and keeps the reader's place, open diffs and ticks", async ({
  phone,
  relay,
  puppet,
}) => {
  writeFiles(relay.folder, {
    "a.ts": code(9),
    "long.ts": code(300),
    "logo.svg": SCRIPTED_SVG,
    "icon.png": SCRIPTED_SVG,
  });
  commitAll(relay.folder);
  const { id } = await relay.createConversation("puppet", { worktree: true });
  await relay.send(id, "Fix it");
  const turn = await puppet.nextTurn();
  const { cwd } = await relay.conversation(id);
  function work(files: Record<string, string | Buffer>): void {
    writeFiles(cwd, files);
    finishTool(turn);
  }
  await open(phone, `/c/${id}/changes`);
  await expect(phone.getByText("Nothing has changed since the last commit")).toBeVisible();
  await expect(button(phone, "See the commits")).toBeHidden();

  const edits = Object.fromEntries(
    [40, 80, 120, 160, 200, 240].map((at) => [at, `const line${at} = cents;`]),
  );
  work({ "long.ts": code(300, edits) });
  await expect(line(phone, "line80 = cents").locator(".changed-words")).toHaveText("cents");
  await expect(line(phone, "line79 =").locator(".token-keyword")).toHaveText("const");
  await phone.getByRole("button", { name: "36 more lines" }).click();
  await expect(line(phone, "line22 =")).toBeVisible();
  await expect(line(phone, "line21 =")).toBeHidden();

  await line(phone, "line160 = cents").evaluate((row) => row.scrollIntoView({ block: "center" }));
  const top = await topOf(phone, "line160 = cents");
  work({ "a.ts": code(9, { 2: "two" }), "long.ts": code(300, { ...edits, 2: "above\nand above" }) });
  await expect(line(phone, "and above")).toBeAttached();
  await expect(line(phone, "two")).toBeAttached();
  expect(await topOf(phone, "line160 = cents")).toBeCloseTo(top, -0.5);
  await phone.getByRole("link", { name: "View file" }).last().dispatchEvent("click");
  await expect(phone.locator("[aria-current=location]")).toContainText("above");
  await button(phone, "Back").click();
  await expect(line(phone, "and above")).toHaveClass(/added/);
  await expect.poll(() => topOf(phone, "line160 = cents")).toBeCloseTo(top, -0.5);
  await phone.reload();
  await expect(line(phone, "two")).toBeAttached();
  await expect.poll(() => topOf(phone, "line160 = cents")).toBeCloseTo(top, -0.5);
  await expect(line(phone, "line22 =")).toBeAttached();

  const viewed = (path: string) => phone.getByRole("checkbox", { name: `Viewed ${path}` });
  await viewed("long.ts").check();
  await viewed("a.ts").check();
  await expect(phone.locator(".line")).toHaveCount(0);
  work({ "a.ts": code(9, { 2: "again" }), "icon.png": PNG, ...manyFiles("node_modules", 101) });
  await expect(viewed("a.ts")).not.toBeChecked();
  await expect(viewed("long.ts")).toBeChecked();
  await phone.getByRole("button", { name: "icon.png" }).click();
  await expect(phone.getByRole("img", { name: "Before: icon.png" })).toHaveJSProperty("naturalWidth", 9);
  await expect(phone.getByRole("img", { name: "After: icon.png" })).toHaveJSProperty("naturalWidth", 192);
  await phone.getByRole("button", { name: "node_modules/ New 101 files" }).click();
  await expect(phone.getByText("100.js")).toBeVisible();

  // A restarted relay no longer knows who was looking.
  await relay.restart();
  writeFiles(cwd, { ".gitignore": "node_modules\n" });
  git(cwd, "add", "--all");
  git(cwd, "commit", "--message=Count cents");
  turn.end();
  await expect(phone.getByText("1 ahead, 0 behind main")).toBeVisible();
  await button(phone, "Uncommitted").click();
  await expect(button(phone, "See the commits")).toBeVisible();
  await open(phone, `/c/${id}/changes`);
  await expect(phone).toHaveURL(/scope=branch/);
  await expect(phone.getByText("1 ahead, 0 behind main")).toBeVisible();
  await expect(viewed("long.ts")).toBeChecked();
  await phone.getByRole("button", { name: "Count cents" }).click();
  await phone.locator(".nested-files").getByText("a.ts").click();
  await expect(line(phone, "again")).toBeVisible();
  await expect(button(phone, "Discard file")).toBeHidden();
  await button(phone, "Last turn").click();
  await expect(phone.getByRole("region", { name: "Changes" }).getByText("Fix it")).toBeVisible();
  await expect(phone.getByText("4 files")).toBeVisible();
});

test("a busy agent causes few fetches, a slow answer is still shown, and a job's end and a return are noticed", async ({
  phone,
  relay,
  puppet,
}) => {
  writeFiles(relay.folder, { "a.ts": "0\n" });
  commitAll(relay.folder);
  const { id } = await relay.createConversation("puppet");
  await relay.send(id, "Go");
  const turn = await puppet.nextTurn();
  await open(phone, `/c/${id}/changes?scope=uncommitted`);
  await expect(phone.getByText("Nothing has changed")).toBeVisible();

  let fetches = 0;
  await phone.route("**/changes?*", async (route) => {
    fetches += 1;
    const response = await route.fetch();
    // Longer than the gap between two events, so each answer is outdated when it arrives.
    await new Promise((resolve) => setTimeout(resolve, 1300));
    await route.fulfill({ response });
  });
  writeFiles(relay.folder, { "a.ts": "busy\n" });
  const startedAt = Date.now();
  const busy = setInterval(() => finishTool(turn), 25);
  await expect(line(phone, "busy"))
    .toBeVisible()
    .finally(() => clearInterval(busy));
  expect(fetches).toBeLessThanOrEqual(1 + (Date.now() - startedAt) / 1300);
  await phone.unrouteAll({ behavior: "wait" });
  writeFiles(relay.folder, { "a.ts": "ended\n" });
  turn.end();
  await expect(line(phone, "ended")).toBeVisible();

  const command = "sleep 1.2; echo by a job > a.ts";
  await relay.api("POST /api/conversations/:id/jobs", {
    params: { id },
    body: { id: crypto.randomUUID(), command },
  });
  await expect(line(phone, "by a job")).toBeVisible();
  writeFiles(relay.folder, { "a.ts": "in an editor\n" });
  await phone.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(line(phone, "in an editor")).toBeVisible();

  writeFiles(relay.folder, { "a.ts": `${"minified;".repeat(1000)}the end\n` });
  await phone.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(line(phone, "minified")).not.toContainText("the end");
  await button(phone, "Show more of this line").click();
  await expect(line(phone, "minified")).toContainText("the end");
});

test("comments stay on their lines, and go as one message, once, though written offline", async ({
  phone,
  link,
  relay,
  puppet,
}) => {
  writeFiles(relay.folder, { "a.ts": code(60) });
  commitAll(relay.folder);
  const { id } = await relay.createConversation("puppet");
  await relay.send(id, "Go");
  const turn = await puppet.nextTurn();
  writeFiles(relay.folder, { "a.ts": code(60, { 20: "first();", 50: "second();" }) });
  // As an earlier version left it.
  await phone.evaluate(
    (id) => localStorage.setItem(`beckon:draft:conversation:${id}:comment:b.ts:7`, '"Old words"'),
    id,
  );
  await open(phone, `/c/${id}/changes`);
  await expect(button(phone, "1 comment")).toBeVisible();

  const box = phone.getByRole("textbox", { name: "Comment" });
  const beneath = (text: string) => line(phone, text).locator("+ .comment");
  await line(phone, "line50 =").click();
  await box.fill("Keep");
  await phone.reload();
  await expect(beneath("line50 =")).toContainText("Keep");
  await line(phone, "second()").click();
  await expect(box).toHaveValue("");
  await button(phone, "Close").click();
  await comment(phone, "second()", "Name it <b>better</b>");
  await comment(phone, "first()", "Never mind");
  await beneath("line50 =").click();
  await box.fill("Keep this");
  await button(phone, "Done").click();

  writeFiles(relay.folder, { "a.ts": code(60, { 20: "other();\nmore();", 50: "second();" }) });
  turn.end();
  await expect(line(phone, "more()")).toBeVisible();
  await expect(beneath("other()")).toBeHidden();
  await expect(beneath("second()")).toContainText("Name it <b>better</b>");
  await phone.getByRole("button", { name: "a.ts:20 first(); Never mind" }).click();
  await button(phone, "Remove").click();
  await phone.getByRole("link", { name: "View file" }).click();
  await expect(phone.getByRole("heading", { name: "a.ts" })).toBeVisible();
  await expect(phone.locator(".comment")).toHaveText([/Name it/]);
  await open(phone, `/c/${id}`);
  await phone.getByRole("link", { name: "3 review comments not sent yet" }).click();
  await expect(beneath("second()")).toBeVisible();
  git(relay.folder, "mv", "a.ts", "moved.ts");
  writeFiles(relay.folder, { "1.txt": "", "2.txt": "", "icon.png": PNG });
  await phone.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(phone.getByText("Renamed from a.ts")).toBeVisible();
  await expect(beneath("second()")).toContainText("Name it");
  await button(phone, "3 comments").click();
  await phone.getByRole("textbox", { name: "Comment on b.ts:7" }).fill("Old words, kept");
  await button(phone, "Close").click();

  const lost = link.lose("reply", /^POST .*messages/);
  await button(phone, "Send review").evaluate((send: HTMLElement) => [send.click(), send.click()]);
  await lost;
  link.restore();
  const review = await puppet.nextTurn();
  expect(review.text).toBe(
    "Review comments:\n\na.ts:50 (removed line)\n> const line50 = 50;\nKeep this\n\na.ts:50\n> second();\nName it <b>better</b>\n\nb.ts:7\nOld words, kept",
  );
  review.end();

  await open(phone, `/c/${id}/changes`);
  await expect(line(phone, "more()")).toBeVisible();
  await expect(button(phone, "Send review")).toBeHidden();
  await phone.route("**/diff/picture?*", (route) => route.abort());
  await phone.getByRole("button", { name: "icon.png" }).click();
  await expect(phone.getByText("It cannot be shown")).toBeVisible();
  link.cut();
  await expect(phone.getByText("It needs a connection")).toBeVisible();
  await expect(phone.getByText("The relay cannot be reached")).toBeHidden();
  await phone.unrouteAll();
  link.restore();
  await expect(phone.getByRole("img", { name: "After: icon.png" })).toHaveJSProperty("naturalWidth", 192);
  link.cut();
  await comment(phone, "more()", "From the train");
  await button(phone, "Send review").click();
  await expect(phone).toHaveURL(new RegExp(`/c/${id}$`));
  link.restore();
  expect((await puppet.nextTurn()).text).toBe("Review comments:\n\nmoved.ts:21\n> more();\nFrom the train");
  expect((await relay.items(id)).filter(({ kind }) => kind === "user")).toHaveLength(3);

  await open(phone, `/c/${id}/changes`);
  await comment(phone, "more()", "Too late");
  await relay.api("DELETE /api/conversations/:id", { params: { id } });
  await open(phone, "/");
  await expect(phone.getByText("Your draft was not sent")).toBeVisible();
  await expect(phone.getByText("Too late")).toBeVisible();
});
