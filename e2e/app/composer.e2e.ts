import { button, card, composer, expect, openConversation, sendMessage, test } from "../rigs/browser.ts";

test("the button reads Steer in a turn, Queue while a card is open, and Send after", async ({
  phone,
  openTurn,
}) => {
  const { turn } = await openTurn();
  await sendMessage(phone, "Also the docs", "Steer");
  await expect.poll(() => turn.steers.join()).toContain("Also the docs");

  void turn.askToRun("make");
  await composer(phone).fill("Never mind");
  await expect(phone.getByText("Will steer in after you answer the question")).toBeVisible();
  await button(phone, "Queue").click();
  await expect(phone.getByText("Queued")).toBeVisible();
  await button(phone, "Cancel").click();
  await expect(phone.getByText("Never mind")).toBeHidden();

  await sendMessage(phone, "Then the tests", "Queue");
  await expect(phone.getByText("Queued")).toBeVisible();
  expect(turn.steers).toHaveLength(1);
  await button(phone, "Allow").click();
  await expect.poll(() => turn.steers.slice(1)).toEqual([expect.stringContaining("Then the tests")]);
  turn.end();
  await expect(button(phone, "Send")).toBeVisible();
});

test("Stop closes the card, and a message that it stopped can be sent again", async ({
  phone,
  puppet,
  openTurn,
}) => {
  const { turn } = await openTurn();
  void turn.askToRun("make");
  await sendMessage(phone, "One more thing", "Queue");
  await expect(phone.getByText("Queued")).toBeVisible();
  await button(phone, "Stop").click();
  await expect(card(phone)).toBeHidden();
  await expect(button(phone, "Stop")).toBeHidden();
  await button(phone.locator(".message", { hasText: "One more thing" }), "Resend").click();
  expect((await puppet.nextTurn()).text).toBe("One more thing");
});

test("a quiet turn says for how long, but never while a card is open", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  await expect(phone.getByText("Working…")).toBeVisible();
  await phone.clock.setFixedTime(Date.now() + 150_000);
  await expect(phone.getByText("No output for 2 min")).toBeVisible();
  void turn.askToRun("make");
  await expect(card(phone)).toBeVisible();
  await expect(phone.getByText("No output")).toBeHidden();
});

test("a mode is sent with the next message", async ({ phone, relay, puppet, openTurn }) => {
  const { id, turn } = await openTurn();
  turn.end();
  await button(phone, "Mode: Agent").click();
  await phone.getByRole("radio", { name: "Autopilot" }).click();
  await expect(button(phone, "Mode: Autopilot next")).toBeVisible();
  expect((await relay.conversation(id)).mode).toBe("agent");
  await sendMessage(phone, "Go on");
  expect(await (await puppet.nextTurn()).askToRun("make")).toBe("allow");
  await expect(button(phone, "Mode: Autopilot")).toBeVisible();
});

test("a draft outlives a card, another conversation and a killed tab; once sent it is gone", async ({
  phone,
  context,
  relay,
  puppet,
  openTurn,
}) => {
  const draft = "0123456789".repeat(50);
  await relay.createConversation("puppet", { title: "Another" });
  const { id, turn } = await openTurn();
  const address = phone.url();
  await composer(phone).fill(draft);
  void turn.askToRun("make");
  await expect(card(phone)).toBeVisible();
  await expect(composer(phone)).toBeFocused();
  await button(phone, "Back").click();
  await openConversation(phone, "Another");
  await expect(composer(phone)).toBeEmpty();
  await phone.close();
  await relay.stop(id);

  const reopened = await context.newPage();
  await reopened.goto(address);
  await expect(composer(reopened)).toHaveValue(draft);
  const reloaded = reopened.waitForEvent("load");
  await button(reopened, "Send").evaluate((send) => {
    send.click();
    location.reload();
  });
  await reloaded;
  await expect(composer(reopened)).toBeEmpty();
  expect((await puppet.nextTurn()).text).toBe(draft);
  await expect(reopened.getByText(draft)).toHaveCount(1);
});

test("a second tab follows a draft and does not wipe it", async ({ phone, context, openTurn }) => {
  await openTurn();
  const second = await context.newPage();
  await second.goto(phone.url());
  await composer(phone).fill("Typed in the first tab");
  await expect(composer(second)).toHaveValue("Typed in the first tab");
  await second.close();
  await phone.reload();
  await expect(composer(phone)).toHaveValue("Typed in the first tab");
});

test("a long paste in a tiny window scrolls in its box and leaves Send in reach", async ({
  phone,
  openTurn,
}) => {
  (await openTurn()).turn.end();
  await phone.setViewportSize({ width: 360, height: 350 });
  await composer(phone).fill("word ".repeat(600));
  await expect(button(phone, "Send")).toBeInViewport({ ratio: 1 });
  await expect(button(phone, "Back")).toBeInViewport({ ratio: 1 });
  expect(await composer(phone).evaluate((box) => box.scrollHeight > 2 * box.clientHeight)).toBe(true);
});

test("a message that the relay refuses is set aside, blocks nothing, and can be edited", async ({
  phone,
  relay,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  for (let number = 0; number < 100; number++) await relay.send(id, `Filler ${number}`);
  await sendMessage(phone, "One too many", "Steer");
  await expect(phone.getByText("Not sent")).toBeVisible();
  await expect(phone.getByRole("alert")).toContainText("100");

  const asked = turn.askToRun("make");
  await button(phone, "Allow").click();
  expect(await asked).toBe("allow");
  await button(phone, "Edit").click();
  await expect(composer(phone)).toHaveValue("One too many");
  await expect(phone.getByText("Not sent")).toBeHidden();
});
