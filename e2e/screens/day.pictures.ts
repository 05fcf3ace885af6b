// The screenshots of docs/day.md and the README, made by `bun run screenshots`. The app draws in the system's font:
// on Linux, install Inter or Roboto first.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  test as base,
  button,
  composer,
  conversationRow,
  expect,
  inSheet,
  openConversation,
  openNew,
  sendMessage,
  tab,
} from "../rigs/browser.ts";
import { ROOT } from "../rigs/relay.ts";
import { shippingOf, startGitHub } from "../shipping/rig.ts";
import { teamOf } from "../teamwork/rig.ts";
import { writeFiles } from "../workspace/rig.ts";
import { asCoder, ask, askForDatabase, editBasket, makeShop, showCall } from "./shop.ts";

const FOLDER = join(ROOT, "docs", "screenshots");
const BASKET = "Basket total is a cent off";
const STOCK = "Start a stock service";

const test = base.extend({
  relayOptions: async ({ puppet }, use) => use({ config: { providers: asCoder(puppet) } }),
});

test.use({ deviceScaleFactor: 1.5 });

test("a day's work", async ({ phone, link, relay, puppet }) => {
  async function save(name: string): Promise<void> {
    await expect(phone.locator(".waiting")).toHaveCount(0);
    await expect(phone.locator("body")).not.toContainText(relay.root);
    await phone.screenshot({ path: join(FOLDER, `${name}.png`), animations: "disabled" });
  }

  const sheet = phone.getByRole("dialog");
  const { turnWith } = teamOf(relay, puppet);
  const { folder, warehouse, start } = makeShop(relay, puppet);
  using github = startGitHub(relay.userHome);
  const hosted = github.host(folder);

  await test.step("two tasks have finished already", async () => {
    const notes = await start("Release notes", "Draft the release notes");
    notes.turn.say("The notes are drafted.");
    notes.turn.end();
    const search = await start("Search by author", "Let readers search by author", {
      worktree: { branch: "author-search" },
    });
    const { cwd } = await relay.conversation(search.id);
    writeFiles(cwd, { "site/index.html": "<h1>Books</h1>\n", "src/search.ts": "// Authors\n".repeat(41) });
    search.turn.say("Search now matches authors too.");
    search.turn.end();
    await expect(conversationRow(phone, "Search by author")).toContainText("+42");
  });

  const { id, cwd, basket, stock } = await test.step("start two tasks", async () => {
    await openNew(phone, { agent: "Coder", folder });
    await inSheet(phone, "Branch", () => sheet.getByRole("checkbox", { name: "Its own worktree" }).check());
    await composer(phone).fill(`${BASKET}\n\nIt happens at checkout. Find out why, and fix it.`);
    await save("new");
    await button(phone, "Send").click();
    const basket = await turnWith(BASKET);
    await expect(phone).toHaveURL(/\/c\//);
    const { id, cwd } = await relay.conversation(new URL(phone.url()).pathname.split("/")[2]);
    await button(phone, "Back").click();

    await openNew(phone, { agent: "Coder", folder: warehouse });
    await sendMessage(phone, STOCK);
    const stock = await (await turnWith(STOCK)).tools();
    await button(phone, "Back").click();
    return { id, cwd, basket, stock };
  });

  await test.step("answer a question on Home", async () => {
    editBasket(basket, cwd);
    const searching = { toolCallId: "search", status: "in_progress" };
    showCall(basket, "Search for toFixed", "search", searching);
    const answered = askForDatabase(stock);
    await expect(conversationRow(phone, BASKET)).toContainText("toFixed");
    await expect(button(phone, "SQLite")).toBeEnabled();
    await save("home");
    await button(phone, "SQLite").click();
    await answered;
    basket.update({ sessionUpdate: "tool_call_update", ...searching, status: "completed" });
  });

  await test.step("allow a command for good", async () => {
    await openConversation(phone, BASKET);
    basket.say("Prices were added as floats. `src/basket.ts` now counts **whole cents**, and has a test.");
    const decided = basket.askToRun("bun test src/basket.test.ts");
    const always = button(phone, "Always allow bun test * in bookshop");
    await expect(always).toBeEnabled();
    await expect(phone.getByRole("link", { name: "src/basket.ts" })).toBeVisible();
    await save("conversation");
    await always.click();
    expect(await decided).toBe("allow");
    showCall(basket, "bun test src/basket.test.ts", "execute");
    basket.say("The total is now counted in whole cents, and the new test passes.");
    basket.end();
    await relay.untilState(id, "idle");
    await button(phone, "Back").click();
  });

  await test.step("answer offline", async () => {
    await openConversation(phone, STOCK);
    const turn = await turnWith(STOCK);
    turn.say("The service keeps its stock in SQLite. Reserving a book is next.");
    const answered = ask(stock, {
      question: "May an order take the stock below zero?",
      multiSelect: false,
      options: [
        { label: "Refuse the order", description: "The book shows as sold out" },
        { label: "Allow back orders", description: "The reader waits for a delivery" },
      ],
    });
    await expect(button(phone, "Refuse the order")).toBeEnabled();
    link.cut();
    await expect(phone.getByText("Offline", { exact: true })).toBeVisible();
    await button(phone, "Refuse the order").click();
    await expect(phone.getByText("1 waiting to send")).toBeVisible();
    await save("offline");
    link.restore();
    await phone.evaluate(() => dispatchEvent(new Event("online")));
    await answered;
    turn.end();
    await button(phone, "Back").click();
  });

  await test.step("review, and comment on a line", async () => {
    await openConversation(phone, BASKET);
    await phone.emulateMedia({ colorScheme: "dark" });
    await tab(phone, "Changes").click();
    await expect(phone.getByText("keeps every cent")).toBeVisible();
    await expect(phone.getByText("let cents")).toBeVisible();
    await save("changes");
    await phone.emulateMedia({ colorScheme: "light" });
    await phone.getByText("(cents / 100)").click();
    await phone.getByRole("textbox", { name: "Comment" }).fill("Could this show the currency too?");
    await button(phone, "Add to review").click();
    await expect(sheet).toBeHidden();
    await phone.getByText("show the currency too").scrollIntoViewIfNeeded();
    await save("comment");
    await button(phone, "Send review").click();
  });

  await test.step("undo the turn that followed", async () => {
    const turn = await turnWith("show the currency too");
    const source = readFileSync(join(cwd, "src/basket.ts"), "utf8");
    writeFiles(cwd, {
      "src/basket.ts": source.replace("(cents / 100).toFixed(2)", "format(cents)"),
      "src/currency.ts": "// Exchange rates\n".repeat(64),
      "site/index.html": '<h1>Bookshop</h1>\n<select id="currency"></select>\n',
    });
    turn.say("I added exchange rates, and a currency menu on every page.");
    turn.end();
    await expect(phone.getByText("I added exchange rates")).toBeVisible();
    await expect(phone.locator(".header [role=status]")).toContainText("Idle");
    await button(phone.locator(".message", { hasText: "Review comments" }), "Actions").click();
    await phone.getByRole("button", { name: "Undo to here" }).click();
    await expect(sheet).toContainText("3 files will change");
    await save("undo");
    await button(sheet, "Undo").click();
    await expect(phone.getByText("3 files back to here")).toBeVisible();
  });

  await test.step("run the tests", async () => {
    await sendMessage(phone, "!bun test", "Run");
    await expect(phone.locator(".job", { hasText: "bun test" })).toContainText(/exit 0.*1 pass/s);
    await save("tests");
  });

  await test.step("commit, push and open a pull request", async () => {
    await tab(phone, "Changes").click();
    await button(phone, "Commit").click();
    await expect(button(phone, "Commit 2 files")).toBeEnabled();
    await save("commit");
    for (const step of ["Commit 2 files", "Push", "Open pull request", "Open it"])
      await button(phone, step).click();
    await expect(button(phone, "Pull request #1 open")).toBeVisible();
    for (const check of ["lint", "test"]) hosted.setCheck(1, check, "SUCCESS");
    await shippingOf(relay, id).refresh();
    await button(phone, "Branch").click();
    await expect(phone.getByText("let cents")).toBeVisible();
    await phone.getByRole("button", { name: "Pull request #1" }).click();
    await expect(sheet).toContainText("2 checks");
    await expect(sheet.locator(".spinner")).toHaveCount(0);
    await save("pull-request");
    await button(sheet, "Close").click();
  });

  await test.step("merge and archive", async () => {
    for (const step of ["Merge", "Merge into main", "Archive"]) await button(phone, step).click();
    await expect(phone.getByRole("link", { name: "Archived" })).toBeVisible();
    await expect(conversationRow(phone, BASKET)).toBeHidden();
  });
});
