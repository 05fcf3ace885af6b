import { choose } from "../rigs/api-client.ts";
import {
  button,
  card,
  composer,
  DESKTOP,
  expect,
  openConversation,
  pressAndConfirm,
  test,
} from "../rigs/browser.ts";

test("all of a long command can be read before it is allowed", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  const command = `${"echo harmless\n".repeat(80)}${"x".repeat(300)} && echo the-end`;
  const asked = turn.askToRun(command);
  await expect(card(phone).getByRole("heading")).toBeInViewport();
  const detail = card(phone).locator("pre");
  expect(await detail.textContent()).toContain(command);
  expect(await detail.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await button(phone, "Allow").click();
  expect(await asked).toBe("allow");

  const huge = turn.askToRun(`${"echo harmless\n".repeat(20_000)}echo \u202ethe-very-end`);
  await button(phone, "Next").click();
  await expect(card(phone)).toContainText("Part 2 of 3");
  await button(phone, "Next").click();
  await expect(detail).toContainText("echo \\u{202e}the-very-end");
  await button(phone, "More").click();
  await phone.getByLabel("Note, or reason").fill("Only this once");
  await button(phone, "Allow").click();
  expect(await huge).toBe("allow");
  await expect(phone.getByText("Answer received: Allow, Only this once")).toBeVisible();
});

test("the reason for a denial reaches the agent in the owner's words", async ({
  phone,
  puppet,
  openTurn,
}) => {
  const { turn } = await openTurn();
  const asked = turn.askToRun("rm -r build");
  await button(phone, "More").click();
  await phone.getByLabel("Reason for denying").fill("Yes, but keep build/cache");
  await button(phone, "Deny").click();
  expect(await asked).toBe("deny");
  const heard = () => puppet.turns.flatMap((each) => [each.text, ...each.steers]).join("\n");
  await expect.poll(heard).toContain("Yes, but keep build/cache");
});

test("a standing approval says what it covers, is listed, and can be revoked", async ({
  phone,
  link,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  const first = turn.askToRun("make test");
  await button(phone, "More").click();
  await expect(button(phone, "Allow for this conversation")).toHaveAccessibleDescription(/make test/);
  await button(phone, "Allow for this conversation").click();
  expect([await first, await turn.askToRun("make test")]).toEqual(["allow", "allow"]);

  await phone.goto(`${link.url}/settings/approvals`);
  await expect(phone.getByRole("listitem")).toContainText(/make test.*Puppet show/);
  await phone.goto(`${link.url}/c/${id}`);
  await button(phone, "Menu").click();
  await button(phone, "Standing approvals").click();
  await pressAndConfirm(phone, /Revoke.*make test/, "Revoke");
  await expect(phone.getByText("No standing approvals")).toBeVisible();
  await button(phone, "Close").click();
  void turn.askToRun("make test");
  await expect(card(phone)).toContainText("make test");
});

for (const part of ["request", "reply"] as const) {
  test(`an Allow whose ${part} is lost is sent again by itself, and counts once`, async ({
    phone,
    link,
    relay,
    openTurn,
  }) => {
    const { turn } = await openTurn();
    const asked = turn.askToRun("make deploy");
    await expect(button(phone, "Allow")).toBeEnabled();
    const lost = link.lose(part, /POST \S+\/answer/);
    // Otherwise the socket would bring the news that the lost reply carried.
    link.swallowWebSockets();
    await button(phone, "Allow").click();
    await lost;
    await expect(card(phone)).toContainText("Sending…");
    await expect(button(phone, "Deny")).toBeDisabled();

    link.restore();
    await expect(phone.getByText("Answer received: Allow")).toBeVisible();
    expect(await asked).toBe("allow");
    expect(await relay.history()).toMatchObject([{ answer: "Allow" }]);
    await expect(phone.getByText("was not used")).toBeHidden();
  });
}

test("of Allow and Deny at once, one wins and the other device is told which", async ({
  phone,
  link,
  addDevice,
  openTurn,
}) => {
  const { turn } = await openTurn();
  const tablet = await addDevice();
  const asked = turn.askToRun("make deploy");
  const lost = link.lose("request", /POST \S+\/answer/);
  await button(phone, "Allow").click();
  await lost;
  await button(tablet, "Deny").click();
  expect(await asked).toBe("deny");
  link.restore();

  await expect(tablet.getByText("Answer received: Deny")).toBeVisible();
  await expect(phone.getByText(/Already answered by .+: Deny/)).toBeVisible();
  await phone.reload();
  await expect(phone.getByText("Your answer (Allow) was not used")).toContainText("make deploy");
  await button(phone, "Dismiss").click();
  await expect(phone.getByText("Already answered")).toBeHidden();
});

test("a receipt does not stay below a later card that another device answers", async ({
  phone,
  relay,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  const first = turn.askToRun("make");
  await expect(button(phone, "Allow")).toBeVisible();
  // The receipt must not go merely because its time is up.
  await phone.evaluate(() => {
    const later = setTimeout;
    globalThis.setTimeout = (run, ms, ...rest) => (ms === 5000 ? 0 : later(run, ms, ...rest));
  });
  await button(phone, "Allow").click();
  await first;
  await expect(phone.getByText("Answer received: Allow")).toBeVisible();
  void turn.askToRun("make deploy");
  const second = await relay.untilCard(id);
  await relay.answer(second, choose(second, "deny"));
  await expect(phone.getByText("Answer received")).toBeHidden();
});

test("a call that was denied or cut off is not shown as failed", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  const call = { toolCallId: "1", title: "make deploy", kind: "execute" };
  turn.update({ sessionUpdate: "tool_call", ...call, status: "pending" });
  const asked = turn.askPermission(call);
  await button(phone, "Deny").click();
  await asked;
  turn.update({ sessionUpdate: "tool_call_update", toolCallId: "1", status: "failed" });
  turn.update({ sessionUpdate: "tool_call", toolCallId: "2", title: "make test", status: "in_progress" });
  await expect(phone.locator("summary")).toHaveCount(2);
  turn.crash("Out of memory");
  await expect(phone.locator("summary")).toHaveText([/deploy\s*denied/, /test\s*outcome unknown/, "Details"]);
});

test("a folded run counts each way in which its calls ended", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  for (const [toolCallId, status] of ["completed", "failed", "failed", "in_progress"].entries())
    turn.update({ sessionUpdate: "tool_call", toolCallId: `${toolCallId}`, title: "make", status });
  // The first calls may be drawn apart before they fold. A list waits for that, where one text would fail at once.
  await expect(phone.locator("summary")).toHaveText([/^Made 3 tool calls, 2.failed/]);
  turn.crash("Out of memory");
  await expect(phone.locator("summary")).toHaveText(["Made 3 tool calls, 2 failed, 1 unknown", "Details"]);
});

test("an answer that cannot reach the agent says so", async ({ phone, link, openTurn }) => {
  const { turn } = await openTurn();
  void turn.askToRun("make deploy");
  await expect(card(phone)).toBeVisible();
  process.kill(turn.agent.parent, "SIGSTOP");
  await button(phone, "Allow").click();
  await expect(phone.getByText("Passing it to the agent…")).toBeVisible();
  process.kill(turn.agent.parent, "SIGKILL");

  await expect(phone.getByText("The agent did not get your answer: Allow")).toBeVisible();
  await phone.goto(`${link.url}/inbox`);
  await expect(phone.getByText("Could not be delivered")).toBeVisible();
});

test("an answer that the agent may have read is not said to be lost", async ({ phone, link, openTurn }) => {
  const { turn } = await openTurn();
  const asked = turn.askToRun("make deploy");
  await button(phone, "Allow").click();
  await asked;
  turn.crash("Out of memory");

  await expect(phone.getByText("The agent may not have got your answer: Allow")).toBeVisible();
  await phone.goto(`${link.url}/inbox`);
  await expect(phone.getByText("May not have been delivered")).toBeVisible();
});

test("a plan is read as Markdown, revised only with words, then implemented", async ({
  phone,
  relay,
  puppet,
}) => {
  const { id } = await relay.createConversation("puppet", { title: "Planning", mode: "plan" });
  await relay.send(id, "Plan it");
  const drafting = await puppet.nextTurn();
  drafting.say("1. Add a **cache**");
  drafting.end();
  await expect(card(phone, "Plan ready").locator("li strong")).toHaveText("cache");

  await openConversation(phone, "Planning");
  const choice = (effect) => card(phone).locator(`[data-effect="${effect}"]`);
  await choice("revise").click();
  await expect(phone.getByRole("alert")).toHaveText("Say what should change first.");
  await phone.keyboard.type("No cache");
  await choice("revise").click();
  const revising = await puppet.nextTurn();
  expect(revising.text).toContain("No cache");
  revising.say("1. Add an index");
  revising.end();

  await expect(card(phone)).toContainText("Add an index");
  await card(phone).getByRole("textbox").fill("Skip step 2");
  await choice("implement").click();
  expect((await puppet.nextTurn()).text).toMatch(/Implement it.*Skip step 2/s);
  await expect(button(phone, "Mode: Agent")).toBeVisible();
});

test.describe("on a desktop", () => {
  test.use(DESKTOP);

  test("a digit answers the card with the focus, and never one that is hidden", async ({
    phone: desktop,
    relay,
    openTurn,
  }) => {
    const { turn } = await openTurn();
    turn.say("A line\n\n".repeat(60));
    await expect(desktop.getByText("A line", { exact: true })).toHaveCount(60);
    const first = turn.askToRun("make first");
    await relay.untilCard();
    const second = turn.askToRun("make second");
    const allow = (command: string) => button(card(desktop).filter({ hasText: command }), "Allow");
    await expect(allow("make second")).toBeEnabled();
    await button(card(desktop).last(), "Deny").focus();
    await desktop.keyboard.press("3");
    expect(await Promise.race([first.then(() => "the other card"), second])).toBe("deny");

    await expect(card(desktop)).toHaveCount(1);
    await expect(desktop.getByText("Answer received")).toBeHidden();
    await expect(allow("make first")).toBeEnabled();
    const [choice, box] = [await allow("make first").boundingBox(), await composer(desktop).boundingBox()];
    await desktop
      .locator(".transcript")
      .evaluate((scroller, by) => scroller.scrollBy(0, by), choice.y - box.y);
    await desktop.keyboard.press("1");
    await expect(card(desktop)).toBeFocused();
    await desktop.keyboard.press("3");
    expect(await first).toBe("deny");
  });

  test("a digit pressed twice answers one card", async ({ phone: desktop, relay, openTurn }) => {
    const { turn } = await openTurn();
    const first = turn.askToRun("make first");
    await relay.untilCard();
    const second = turn.askToRun("make second");
    await expect(card(desktop)).toHaveCount(2);
    await button(card(desktop).first(), "Allow").focus();
    await expect(button(card(desktop).first(), "Allow")).toBeEnabled();
    await desktop.keyboard.press("1");
    expect(await first).toBe("allow");
    await expect(card(desktop)).toHaveCount(1);
    await expect(button(desktop, "Allow")).toBeEnabled();
    await desktop.keyboard.press("1");
    await expect(card(desktop)).toBeFocused();
    await desktop.keyboard.press("3");
    expect(await second).toBe("deny");
  });

  test("a digit meant for a card that was answered elsewhere does not pass to another", async ({
    phone: desktop,
    relay,
    openTurn,
  }) => {
    const { turn } = await openTurn();
    const first = turn.askToRun("make first");
    await relay.untilCard();
    void turn.askToRun("make second");
    await expect(button(card(desktop).nth(1), "Allow")).toBeEnabled();
    await button(card(desktop).nth(1), "Allow").focus();
    await relay.answer((await relay.cards())[1], { choices: ["Deny"] });
    await expect(card(desktop)).toHaveCount(1);
    await expect(button(desktop, "Allow")).toBeEnabled();
    await desktop.keyboard.press("1");
    await expect(card(desktop)).toBeFocused();

    await relay.answer(await relay.untilCard(), { choices: ["Deny"] });
    await expect(card(desktop)).toBeHidden();
    const third = turn.askToRun("make third");
    await expect(button(desktop, "Allow")).toBeEnabled();
    await desktop.keyboard.press("1");
    await expect(card(desktop)).toBeFocused();
    await desktop.keyboard.press("3");
    expect([await first, await third]).toEqual(["deny", "deny"]);
  });
});
