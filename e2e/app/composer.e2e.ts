import { renameSync } from "node:fs";
import {
  button,
  card,
  composer,
  expect,
  openConversation,
  sendMessage,
  stored,
  test,
  untilOnline,
} from "../rigs/browser.ts";

async function chooseMode(phone, name) {
  await phone.getByRole("button", { name: /^Mode:/ }).click();
  await phone.getByRole("radio", { name }).click();
}

test("the button reads Steer in a turn, even while a card is open, and Send after", async ({
  phone,
  openTurn,
}) => {
  const { turn } = await openTurn();
  await sendMessage(phone, "Also the docs", "Steer");
  await expect.poll(() => turn.steers.join()).toContain("Also the docs");

  void turn.askToRun("make");
  await composer(phone).fill("Never mind");
  await expect(phone.getByText("Joins once you answer")).toBeVisible();
  await button(phone, "Queue instead").click();
  await expect(phone.getByText("Queued")).toBeVisible();
  await button(phone, "Cancel").click();
  await expect(phone.locator(".message", { hasText: "Never mind" })).toBeHidden();
  await expect(composer(phone)).toHaveValue("Never mind");

  await sendMessage(phone, "Then the tests", "Steer");
  await expect(phone.getByText("Waiting to steer")).toBeVisible();
  expect(turn.steers).toHaveLength(1);
  await button(phone, "Allow").click();
  await expect.poll(() => turn.steers.slice(1)).toEqual([expect.stringContaining("Then the tests")]);
  turn.end();
  await expect(button(phone, "Send")).toBeVisible();
});

test("Stop closes the card and holds the queue, and Resend works once, in the mode on the chip", async ({
  phone,
  relay,
  puppet,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  await sendMessage(phone, "One more thing", "Steer");
  await expect.poll(() => turn.steers).toHaveLength(1);
  void turn.askToRun("make");
  await expect(card(phone)).toBeVisible();
  await sendMessage(phone, "Deploy", "Steer");
  await expect.poll(async () => (await relay.items(id)).at(-1)?.text).toBe("Deploy");
  await button(phone, "Stop").click();
  await expect(card(phone)).toBeHidden();
  await expect(button(phone, "Stop")).toBeHidden();
  await expect(phone.locator(".message", { hasText: "Deploy" })).toContainText("Held");

  await chooseMode(phone, "Ask");
  await button(phone.locator(".message", { hasText: "One more thing" }), "Resend").click();
  const resent = await puppet.nextTurn();
  expect(resent.text).toMatch(/^One more thing\n\[Ask mode/);
  await expect(phone.getByText("Sent again below")).toBeVisible();
  await expect(button(phone, "Resend")).toBeHidden();
  resent.end();
  await expect(button(phone, "Stop")).toBeHidden();
  expect(puppet.turns).toHaveLength(2);
  await button(phone, "Go on").click();
  expect((await puppet.nextTurn()).text).toContain("Deploy");
});

test("a renamed folder holds the queue until the owner points at it", async ({
  phone,
  relay,
  puppet,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  await relay.send(id, "Carry on");
  renameSync(relay.folder, `${relay.folder}-2`);
  turn.end();
  await button(phone, "Find it").click();
  await button(phone, "Go on in this folder").click();
  await expect(phone.getByRole("dialog").getByRole("alert")).toContainText("does not exist");
  await phone.getByRole("textbox", { name: "Folder" }).fill("~/project-2");
  await phone.keyboard.press("Enter");
  expect((await puppet.nextTurn()).text).toBe("Carry on");
  await expect(phone.getByText("Queue held")).toBeHidden();
});

test("a quiet turn says for how long, but never while a card is open", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  // Once this shows, no event of the turn's start is still on its way to count as output after the jump.
  turn.say("Looking");
  await expect(phone.getByText("Looking")).toBeVisible();
  await expect(phone.getByText("Working…")).toBeVisible();
  await phone.clock.setFixedTime(Date.now() + 150_000);
  await expect(phone.getByText("No output for 2 min")).toBeVisible();
  void turn.askToRun("make");
  await expect(card(phone)).toBeVisible();
  await expect(phone.getByText("No output")).toBeHidden();
});

test("the mode on the chip is the mode that runs, whatever was queued before or offline", async ({
  phone,
  link,
  relay,
  puppet,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  const mode = async () => (await relay.conversation(id)).mode;
  await chooseMode(phone, "Autopilot");
  await expect(button(phone, "Mode: Autopilot")).toBeVisible();
  await relay.send(id, "Go on", { shownMode: "autopilot" });
  await chooseMode(phone, "Agent");
  await expect.poll(() => relay.query("SELECT 1 FROM commands WHERE result = 'null'").length).toBe(2);
  turn.end();
  const second = await puppet.nextTurn();
  const asked = second.askToRun("make");
  await button(phone, "Allow").click();
  expect(await asked).toBe("allow");

  await chooseMode(phone, "Autopilot");
  await expect.poll(mode).toBe("autopilot");
  second.end();
  await expect(button(phone, "Stop")).toBeHidden();
  await sendMessage(phone, "Freely");
  const third = await puppet.nextTurn();
  expect(await third.askToRun("make")).toBe("allow");
  third.end();
  await expect(button(phone, "Stop")).toBeHidden();

  link.cut();
  await sendMessage(phone, "Written offline");
  await chooseMode(phone, "Plan");
  await expect(button(phone, "Mode: Plan")).toBeVisible();
  link.restore();
  expect((await puppet.nextTurn()).text).toContain("[Plan mode");
  expect((await relay.conversation(id)).turn?.mode).toBe("plan");

  // The socket is dead, so only the replies can tell the chip.
  await untilOnline(phone);
  link.swallowWebSockets();
  await chooseMode(phone, "Autopilot");
  await expect.poll(mode).toBe("autopilot");
  await expect.poll(() => stored(phone)).not.toContain('"type":"settings"');
  expect(await phone.getByRole("button", { name: /^Mode:/ }).textContent()).toContain("Autopilot");
  await chooseMode(phone, "Plan");
  await expect.poll(mode).toBe("plan");
});

test("offline, the latest choice of mode wins: over an answer to a plan, and over an older choice elsewhere", async ({
  phone,
  link,
  relay,
  puppet,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  turn.end();
  await relay.send(id, "Plan it", { mode: "plan" });
  const planning = await puppet.nextTurn();
  planning.say("First this, then that");
  planning.end();
  await expect(button(phone, "Implement on autopilot")).toBeEnabled();
  link.cut();
  await expect(phone.getByText("Offline", { exact: true })).toBeVisible();
  await button(phone, "Implement on autopilot").click();
  await expect(button(phone, "Mode: Autopilot")).toBeVisible();
  await chooseMode(phone, "Plan");
  await expect(card(phone)).toContainText("taken back before it left");

  await chooseMode(phone, "Autopilot");
  await sendMessage(phone, "Freely");
  await relay.api("PATCH /api/conversations/:id", { params: { id }, body: { mode: "ask" } });
  link.restore();
  expect((await puppet.nextTurn()).text).toMatch(/^Freely\n\[Ask mode/);
  await expect(phone.getByText("Another device chose ask mode")).toBeVisible();
  await expect(button(phone, "Mode: Ask")).toBeVisible();
});

test("a Cancel made offline arrives before the answer that would set its message off", async ({
  phone,
  link,
  relay,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  const asked = turn.askToRun("make");
  await expect(button(phone, "Allow")).toBeEnabled();
  await relay.send(id, "Delete the readme", { delivery: "steer" });
  await expect(button(phone, "Cancel")).toBeVisible();
  link.cut();
  await button(phone, "Allow").click();
  await button(phone, "Cancel").click();
  await expect(phone.getByText("Cancels once online")).toBeVisible();
  link.restore();
  expect(await asked).toBe("allow");
  await expect(composer(phone)).toHaveValue("Delete the readme");
  expect(turn.steers).toEqual([]);
});

test("a mode that a stored draft holds becomes the conversation's", async ({ phone, relay, openTurn }) => {
  const { id } = await openTurn();
  const draft = JSON.stringify({ text: "Half a thought", mode: "plan" });
  await phone.evaluate(
    ([key, value]) => localStorage.setItem(key, value),
    [`beckon:draft:conversation:${id}`, draft],
  );
  await phone.reload();
  await expect(composer(phone)).toHaveValue("Half a thought");
  await expect.poll(async () => (await relay.conversation(id)).mode).toBe("plan");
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

test("with a dead socket, the reply to a plan's answer tells the chip its mode", async ({
  phone,
  link,
  relay,
  puppet,
}) => {
  const { id } = await relay.createConversation("puppet", { mode: "plan" });
  await relay.send(id, "Plan it");
  const planning = await puppet.nextTurn();
  planning.say("First this, then that");
  planning.end();
  await phone.goto(`${link.url}/c/${id}`);
  await expect(phone.getByText("Plan it", { exact: true }).last()).toBeVisible();
  await expect(card(phone)).toBeVisible();
  link.swallowWebSockets();
  await card(phone).locator("[data-effect=autopilot]").click();
  await expect(card(phone)).toBeHidden();
  await expect.poll(() => stored(phone)).not.toContain('"type":"answer"');
  expect(await phone.getByRole("button", { name: /^Mode:/ }).textContent()).toContain("Autopilot");
});

test("the agent is started ahead once more when the connection returns, as the relay may be a new one", async ({
  phone,
  relay,
  link,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  turn.end();
  await relay.untilState(id, "idle");
  const first = phone.waitForResponse("**/head-start");
  await composer(phone).fill("One more thing");
  await first;

  link.cut();
  await expect(phone.getByRole("status").filter({ hasText: /^(Offline|Connecting…)/ })).toBeVisible();
  const second = phone.waitForResponse("**/head-start");
  link.restore();
  await second;
});
