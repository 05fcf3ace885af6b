import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import {
  button,
  card,
  chip,
  chooseInNew,
  composer,
  expect,
  inSheet,
  openNew,
  pressAndConfirm,
  signIn,
  startWithoutMessage,
  test,
  testWithServiceWorker,
} from "../rigs/browser.ts";
import { loadedCode } from "../rigs/loaded-code.ts";

test("Home shows after at most 40 kB of compressed script and style", async ({ page, relay, agent }) => {
  void agent.ask({ question: "Ready?", options: ["Yes"] });
  await relay.untilCard();

  async function expectSmall(fewestFiles: number): Promise<void> {
    await expect(button(page, "Yes")).toBeVisible();
    const sizes = (await loadedCode(page)).map(({ compressed }) => compressed);
    expect(sizes.length).toBeGreaterThanOrEqual(fewestFiles);
    expect(sizes).not.toContain(0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(40_000);
  }

  // The sign-in page holds the script, and any other page names it.
  await signIn(page, relay);
  await expectSmall(1);
  await page.reload();
  await expectSmall(2);
});

testWithServiceWorker("a newcomer walks through the demo", async ({ phone }) => {
  await phone.getByRole("link", { name: "Try the demo" }).click();
  await expect(phone.getByRole("heading", { name: "Welcome to Beckon" })).toBeVisible();
  await expect(card(phone)).toContainText(/Demo question · ask · \d\d:\d\d/);
  await expect(card(phone)).toContainText(/Waiting for your answer · until .*\d\d:\d\d/);
  await button(phone, "Ahoy").click();
  await expect(phone.getByText("Answer received: Ahoy")).toBeVisible();
  await expect(phone.getByText("Agent continuing…")).toBeVisible();

  await expect(card(phone).locator(".added")).toContainText("Ahoy");
  await button(phone, "Allow").click();
  await expect(phone.getByText("That is the tour.")).toBeInViewport();
  await expect(button(phone, "Send")).toBeVisible();

  await phone.getByRole("link", { name: "Review" }).click();
  await expect(phone.getByRole("region", { name: "Changes" })).toContainText("Ahoy");
  await phone.goBack();
  await button(phone, "Actions").click();
  await expect(phone.getByRole("button", { name: "Undo to here" })).toBeVisible();
  await button(phone, "Close").click();

  await button(phone, "Back").click();
  await expect(phone.getByText("Nothing needs you")).toBeVisible();
});

test("a folder is typed, browsed or picked from the recent ones", async ({ phone, relay, link }) => {
  const folder = join(relay.folder, "my app");
  mkdirSync(folder);
  await openNew(phone, { agent: "Puppet", folder: "~/nowhere" });
  await expect(phone.getByRole("alert")).toContainText("nowhere");
  await expect(button(phone, "Send")).toBeDisabled();

  await chooseInNew(phone, { folder: "~" });
  await chip(phone, "Project").click();
  await button(phone, "Browse").click();
  await button(phone, "project").click();
  await button(phone, "my app").click();
  await expect(phone.getByText("No folders in here")).toBeVisible();
  await button(phone, "Use this folder").click();
  await inSheet(phone, "Mode", (sheet) => sheet.getByRole("radio", { name: "Plan" }).click());
  await startWithoutMessage(phone);
  expect((await relay.api("GET /api/conversations")).conversations).toMatchObject([
    { provider: "puppet", cwd: folder, mode: "plan" },
  ]);

  await relay.createConversation("puppet", { model: "small", mode: "ask" });
  await phone.goto(`${link.url}/new`);
  await expect(composer(phone)).toBeFocused();
  const chips = phone.locator(".new-dock .chip[aria-haspopup]");
  await expect(chips).toHaveText(["project", "Puppet", "small", "Ask", "More"]);
  await chip(phone, "Project").click();
  await phone.getByRole("textbox", { name: "Project" }).fill("my a");
  await phone.keyboard.press("Enter");
  await expect(chips).toHaveText(["my app", "Puppet", "Default", "Plan", "More"]);
});

test("the folder browser shows neither the last folder's rows nor its error under the next", async ({
  phone,
  relay,
}) => {
  for (const name of ["kept", "gone"]) mkdirSync(join(relay.folder, name));
  await openNew(phone, { folder: relay.folder });
  await chip(phone, "Project").click();
  await button(phone, "Browse").click();
  const sheet = phone.getByRole("dialog");
  /** The sheet's text in the first frame after a tap. */
  const tap = (name: string) =>
    button(sheet, name).evaluate(async (row: HTMLElement) => {
      const dialog = row.closest("dialog");
      row.click();
      await new Promise(requestAnimationFrame);
      return dialog.textContent;
    });

  await expect(button(sheet, "gone")).toBeVisible();
  rmdirSync(join(relay.folder, "gone"));
  expect(await tap("gone")).not.toContain("kept");
  const error = await sheet.getByRole("alert").textContent();
  await expect(button(sheet, "Use this folder")).toBeHidden();

  expect(await tap("Back to project")).not.toContain(error);
  await expect(button(sheet, "kept")).toBeVisible();
});

test.describe("with an agent that is missing", () => {
  test.use({
    relayOptions: { config: { providers: { ghost: { label: "Ghost", command: ["no-such-agent"] } } } },
  });

  test("New conversation and Settings name the remedy", async ({ phone, link }) => {
    await openNew(phone, { agent: "Claude" });
    await expect(button(phone, "Install Claude")).toBeVisible();
    await chooseInNew(phone, { agent: "Ghost" });
    await expect(phone.locator(".remedy")).toContainText("no-such-agent");

    await phone.goto(`${link.url}/settings/providers`);
    await expect(phone.getByRole("listitem").filter({ hasText: "Ghost" }).locator(".remedy")).toContainText(
      "no-such-agent",
    );
  });
});

test("general settings are saved, and a token is revoked", async ({ phone, relay }) => {
  const token = await relay.createToken("owner", "Old script");
  await phone.getByRole("link", { name: "Settings" }).click();
  await phone.getByRole("link", { name: "General" }).click();
  await phone.getByLabel("Name").fill("workshop");
  await phone.getByLabel("How long cards wait").selectOption({ label: "1 day" });
  await button(phone, "Save").click();
  await expect(phone.getByText("Saved")).toBeVisible();
  expect(await relay.api("GET /api/settings")).toMatchObject({
    name: "workshop",
    cardTimeoutSeconds: 86_400,
  });

  await relay.api("PATCH /api/settings", { body: { name: "from another device" } });
  await expect(phone.getByLabel("Name")).toHaveValue("from another device");
  await phone.getByLabel("How long cards wait").selectOption({ label: "1 hour" });
  await button(phone, "Save").click();
  await expect(phone.getByText("Saved")).toBeVisible();
  expect(await relay.api("GET /api/settings")).toMatchObject({
    name: "from another device",
    cardTimeoutSeconds: 3600,
  });

  await button(phone, "Back").click();
  await phone.getByRole("link", { name: "Devices" }).click();
  await pressAndConfirm(phone, "Revoke Old script", "Revoke");
  await expect(phone.getByText("Old script")).toHaveCount(0);
  const attempt = await relay.request("GET", "/api/cards", undefined, { authorization: `Bearer ${token}` });
  expect(attempt.status).toBe(401);
});

test("a screen that cannot be drawn says so, reports the cause, and leads back to Home", async ({
  phone,
  relay,
}) => {
  await phone.addInitScript(() =>
    addEventListener("error", (event) => {
      event.preventDefault();
      document.documentElement.dataset.reported = event.error.name;
    }),
  );
  await phone.goto(relay.url);
  await phone.evaluate(() => localStorage.setItem("beckon:draft:new:folder", "{damaged"));
  await phone.getByRole("link", { name: "New conversation" }).click();
  await expect(phone.getByText("Beckon could not draw this screen")).toBeVisible();
  await expect(phone.locator("html")).toHaveAttribute("data-reported", "SyntaxError");
  await button(phone, "Start again").click();
  await expect(phone.getByRole("link", { name: "New conversation" })).toBeVisible();
});
