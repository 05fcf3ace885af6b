import { makeRepository } from "../jobs/rig.ts";
import { button, chip, composer, expect, inSheet, pressAndConfirm, test } from "../rigs/browser.ts";

test.use({ timezoneId: "Europe/Berlin", locale: "en-GB" });

test("the owner schedules New's message, edits it beside another device, runs, pauses and deletes it", async ({
  phone,
  relay,
  puppet,
}) => {
  const shop = makeRepository(relay, "shop");
  const stored = async () => (await relay.api("GET /api/schedules")).schedules[0];
  const field = (name: string) => phone.getByLabel(name, { exact: true });
  const row = phone.getByRole("link", { name: /^Sort the <b>issues/ }).first();

  await phone.goto(new URL("/new?provider=puppet", phone.url()).href);
  await composer(phone).fill("Sort the <b>issues</b>");
  await inSheet(phone, "Mode", (sheet) => sheet.getByRole("radio", { name: "Ask" }).click());
  await chip(phone, "Options").click();
  await phone.getByRole("link", { name: "Run on a schedule" }).click();
  await expect(phone.getByText("this folder is in no git repository")).toBeVisible();
  await expect(button(phone, "Save")).toBeDisabled();
  await inSheet(phone, "Project", async (sheet) => {
    await sheet.getByRole("textbox").fill(shop);
    await sheet.getByRole("button", { name: "Use this folder" }).click();
  });
  await expect(phone.getByText(/Weekdays at 0?9:00.*Next: .*09:00/)).toBeVisible();
  await button(phone, "Save").click();
  await expect(row).toContainText("A new conversation in shop");
  const fresh = { provider: "puppet", cwd: shop, mode: "ask" };
  expect(await stored()).toMatchObject({ cron: "0 9 * * 1-5", timeZone: "Europe/Berlin", fresh });
  expect((await relay.api("GET /api/schedules/times", { query: { cron: "@daily" } })).timeZone).toBe(
    "Europe/Berlin",
  );

  await row.click();
  await expect(button(phone, "Save")).toBeDisabled();
  await composer(phone).fill("Sort the <b>issues</b> by age");
  await button(phone, "Fri").click();
  await field("Time").fill("07:30");
  await phone.reload();
  const elsewhere = { id: crypto.randomUUID(), fresh: { mode: "agent" } };
  await relay.api("PATCH /api/schedules/:id", { params: await stored(), body: elsewhere });
  await expect(chip(phone, "Mode")).toHaveText("Agent");
  await phone.getByRole("combobox", { name: "When" }).selectOption("cron");
  const cron = phone.getByRole("textbox", { name: "Cron expression" });
  await expect(cron).toHaveValue("30 7 * * 1,2,3,4");
  await cron.fill("");
  await expect(button(phone, "Save")).toBeDisabled();
  await cron.fill("*/10 * * * *");
  await expect(phone.getByText("at least 60 minutes apart")).toBeVisible();
  await cron.fill("30 7 1 1 *");
  await button(phone, "Save").click();
  await expect(row).toContainText("by age");
  expect(await stored()).toMatchObject({ cron: "30 7 1 1 *", fresh: { ...fresh, mode: "agent" } });
  await button(phone, "Back").click();
  await expect(phone).toHaveURL(/\/new(\?|$)/);
  await phone.goForward();

  await row.click();
  await button(phone, "Pause").click();
  await expect(button(phone, "Resume")).toBeVisible();
  await button(phone, "Run now").click();
  const turn = await puppet.nextTurn();
  turn.say("Three are stale");
  turn.end();
  const result = phone.getByRole("link", { name: /^Finished.*Three are stale/ });
  await expect(result).toBeVisible();
  await phone.goto(new URL("/settings/schedules", phone.url()).href);
  await expect(row).toContainText("Paused");
  await result.click();

  await button(phone, "Menu").click();
  await button(phone, "Watches and schedules").click();
  await phone.getByRole("link", { name: "Schedule a message" }).click();
  await expect(field("Where")).toHaveValue((await stored()).runs[0].conversationId);
  await phone.goBack();
  await phone.getByRole("link", { name: "Schedule", exact: true }).click();
  await pressAndConfirm(phone, "Delete", "Delete");
  await expect(phone.getByText("Nothing is scheduled")).toBeVisible();
  await phone.goto(new URL("/new", phone.url()).href);
  await expect(composer(phone)).toHaveValue("");

  // A Save whose reply is lost is corrected by the next one, but not replaced on a later visit.
  await phone.setViewportSize({ width: 320, height: 568 });
  await phone.goto(new URL("/schedules/new", phone.url()).href);
  await phone.route("**/api/schedules", async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    await relay.request("POST", "/api/schedules", route.request().postDataJSON());
    await route.abort();
  });
  async function saveUnanswered(text: string): Promise<void> {
    await composer(phone).fill(text);
    await button(phone, "Save").click();
    await expect(phone.getByText("The relay cannot be reached")).toBeVisible();
  }
  await saveUnanswered("First");
  await phone.reload();
  await expect(composer(phone)).toHaveValue("First");
  await saveUnanswered("Secnod");
  await phone.unrouteAll();
  await composer(phone).fill("Second");
  await button(phone, "Save").click();
  await expect(phone.locator(".schedule .row-title")).toHaveText(["First", "Second"]);

  await phone.getByRole("link", { name: /^First/ }).click();
  await composer(phone).fill("Changed");
  const lines = await button(phone, "Delete").evaluate((element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
  });
  expect(lines).toBe(1);
  await phone.goBack();

  await phone.getByRole("link", { name: "New schedule" }).click();
  await composer(phone).fill("Never mind");
  const widthOf = async (day: string) => (await button(phone, day).boundingBox())?.width ?? 0;
  expect(await widthOf("Sun")).toBeCloseTo(await widthOf("Mon"), 0);
  await expect(chip(phone, "Branch")).toBeVisible();
  expect((await chip(phone, "Branch").locator("bdi").boundingBox())?.height).toBeLessThan(25);
  await button(phone, "Discard").click();
  await expect(composer(phone)).toHaveValue("");
});
