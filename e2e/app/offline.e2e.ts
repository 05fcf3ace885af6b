import {
  button,
  card,
  expect,
  openConversation,
  sendMessage,
  stored,
  test,
  untilInstalled,
} from "../rigs/browser.ts";

const QUEUED = "You are offline. Answer queued — it will send when the connection returns.";
const DEPLOY = { question: "Deploy?", options: ["Now", "Later"] };

for (const fault of ["cut", "swallowAll"] as const) {
  test(`the app opens on its list, cards and messages after ${fault}`, async ({ phone, link, openTurn }) => {
    const { turn } = await openTurn();
    turn.say("Here is **the reply**.");
    const asked = turn.askToRun("make deploy");
    await untilInstalled(phone);
    for (const text of ["the reply", "make deploy"]) await expect.poll(() => stored(phone)).toContain(text);
    link[fault]();

    await phone.goto(link.url);
    await expect(card(phone)).toContainText("make deploy");
    await openConversation(phone, "Puppet show");
    await expect(phone.locator("strong")).toHaveText("the reply");
    await button(phone, "Allow").click();
    await expect(card(phone)).toContainText(QUEUED);
    await expect(phone.getByText("Offline · 1 waiting to send")).toBeVisible();

    link.cut();
    link.restore();
    expect(await asked).toBe("allow");
    await expect(phone.getByText("Answer received: Allow")).toBeVisible();
  });
}

test("prompts written offline outlive the app, and arrive once and in order", async ({
  phone,
  context,
  relay,
  link,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  const address = phone.url();
  turn.end();
  await expect(button(phone, "Send")).toBeVisible();
  link.cut();
  for (const text of ["First", "Regretted", "Second"]) await sendMessage(phone, text);
  await expect(phone.getByText("Waiting to send", { exact: true })).toHaveCount(3);
  await button(phone.locator(".message", { hasText: "Regretted" }), "Cancel").click();
  await expect(phone.locator(".message", { hasText: "Regretted" })).toBeHidden();
  await expect(phone.getByRole("textbox", { name: "Message" })).toHaveValue("Regretted");
  await phone.close();

  link.restore();
  const tabs = [await context.newPage(), await context.newPage()];
  await Promise.all(tabs.map((tab) => tab.goto(address)));
  await expect(tabs[0].locator(".message", { hasText: "Second" })).toContainText("Queued");
  await expect(tabs[0].locator(".bubble")).toHaveText(["Begin", "First", "Second"]);
  expect((await relay.items(id)).map((item) => item.text)).toEqual(["Begin", "First", "Second"]);
});

test("the service worker sends a queued answer after the app is closed", async ({
  phone,
  context,
  agent,
}) => {
  await context.grantPermissions(["background-sync"]);
  await untilInstalled(phone);
  const asked = agent.ask(DEPLOY);
  await expect(card(phone)).toBeVisible();
  await context.setOffline(true);
  await button(phone, "Later").click();
  await expect(card(phone)).toContainText(QUEUED);
  await expect
    .poll(() => phone.evaluate(async () => (await navigator.serviceWorker.ready).sync.getTags()))
    .toEqual(["outbox"]);
  await phone.goto("about:blank");
  await context.setOffline(false);
  expect((await asked).structuredContent.answers[0].answer).toBe("Later");
});

test("a card shows within 15 s though the open socket swallows everything", async ({
  phone,
  link,
  agent,
}) => {
  link.swallowOpen();
  void agent.ask(DEPLOY);
  await expect(card(phone)).toBeVisible({ timeout: 15_000 });
});

test("or within 3 s of the app coming to the front", async ({ phone, link, agent, relay }) => {
  link.swallowOpen();
  void agent.ask(DEPLOY);
  await relay.untilCard();
  await phone.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await expect(card(phone)).toBeVisible({ timeout: 3000 });
});

test("a device that has nothing cached and no relay is not asked to sign in", async ({ phone, link }) => {
  await untilInstalled(phone);
  link.cut();
  await phone.evaluate(() =>
    new Promise((done) => Object.assign(indexedDB.deleteDatabase("beckon-cache"), { onsuccess: done })).then(
      () => undefined,
    ),
  );
  await phone.reload();
  await expect(phone.getByRole("heading", { name: "The relay cannot be reached" })).toBeVisible();
  link.restore();
  await expect(phone.getByText("No conversations yet")).toBeVisible();
});

test("the relay is told that someone is looking, and what they have seen", async ({ phone, agent }) => {
  const frames = { sent: [], received: [] };
  phone.on("websocket", (socket) => {
    socket.on("framesent", ({ payload }) => frames.sent.push(JSON.parse(payload)));
    socket.on("framereceived", ({ payload }) => frames.received.push(JSON.parse(payload)));
  });
  await phone.reload();
  await expect
    .poll(() => frames.sent)
    .toContainEqual({ type: "presence", visible: true, idleMs: expect.any(Number) });
  void agent.ask(DEPLOY);
  await expect(card(phone)).toBeVisible();
  const latest = () => frames.received.findLast((frame) => frame.type === "events").cursor;
  await expect
    .poll(() => frames.sent.findLast((frame) => frame.type === "seen")?.cursor === latest())
    .toBe(true);
});
