import type { Page } from "@playwright/test";
import {
  button,
  card,
  expect,
  openConversation,
  sendMessage,
  stored,
  testWithServiceWorker as test,
} from "../rigs/browser.ts";
import { offerSubscriptions, openTray } from "../rigs/notifications.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { startPushService } from "../rigs/push-service.ts";

const DATABASE = { question: "Which database?", options: ["PostgreSQL", "SQLite"] };

const pushTest = test.extend({
  wholeBrowser: true,
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  service: async ({}, use) => {
    const service = startPushService();
    await use(service);
    service.stop();
  },
  relayOptions: async ({ service }, use) => use({ config: service.config }),

  /** A phone that has turned notifications on, and is on that screen. */
  optedIn: async ({ phone, link, service }, use) => {
    const endpoints = [service.subscribe(), service.subscribe()];
    await offerSubscriptions(phone, endpoints);
    await phone.goto(`${link.url}/settings/notifications`);
    await button(phone, "Turn on notifications").click();
    await expect(button(phone, "Send a test")).toBeVisible();
    await use(endpoints);
  },

  /** That phone with the app closed. `receive` shows it the next push. */
  locked: async ({ phone, optedIn }, use) => {
    const tray = await openTray(phone);
    await phone.goto("about:blank");
    await use({ ...tray, receive: async () => tray.deliver((await optedIn[0].next()).text) });
  },
});

pushTest(
  "an agent asks, the notification shows, and a button pressed twice answers once",
  async ({ relay, puppet, locked }) => {
    const { id } = await relay.createConversation("puppet", { title: "Shop" });
    await relay.send(id, "Begin");
    const turn = await puppet.nextTurn();
    const tools = await turn.tools();
    const asked = tools.ask(DATABASE);
    await locked.receive();
    expect(await locked.shown()).toEqual([
      { title: "Shop", body: "Which database?", actions: ["PostgreSQL", "SQLite"] },
    ]);
    await locked.press("SQLite", { times: 2 });
    expect((await asked).structuredContent?.answers).toEqual([
      { question: "Which database?", answer: "SQLite" },
    ]);
    expect([await locked.shown(), await locked.opened()]).toEqual([[], []]);

    const permission = turn.askToRun("bun test");
    await locked.receive();
    expect(await locked.shown()).toMatchObject([{ body: "bun test", actions: ["Allow", "Deny"] }]);
    await locked.press("Allow");
    expect(await permission).toBe("allow");

    const open = tools.ask({ question: "Which name?" });
    await locked.receive();
    await locked.press("Reply", { reply: "Call it “shop”" });
    expect((await open).structuredContent?.answers?.[0].answer).toBe("Call it “shop”");
    await tools.close();
  },
);

pushTest(
  "a button pressed offline queues the answer, says so, and sends it on reconnecting",
  async ({ relay, link, agent, locked }) => {
    const asked = agent.ask(DATABASE);
    const { id, conversationId } = await relay.untilCard();
    await locked.receive();
    link.cut();
    await locked.press("PostgreSQL");
    expect(await locked.shown()).toMatchObject([
      { body: expect.stringContaining("Answer queued"), actions: [] },
    ]);
    expect(await locked.opened()).toEqual([`/c/${conversationId}?card=${id}`]);
    expect(await relay.cards()).toHaveLength(1);

    link.restore();
    await locked.sync();
    expect((await asked).structuredContent?.answers?.[0].answer).toBe("PostgreSQL");
    await expect.poll(locked.shown).toEqual([]);
  },
);

pushTest(
  "another machine's card is pushed, and its button answers there once the phone is back online",
  async ({ relay, link, locked }) => {
    await using box = await startPuppetRelay({ config: { name: "build-box" } });
    const { url } = await box.relay.api("POST /api/peers/links", { body: { level: "read", devices: true } });
    await relay.api("POST /api/peers", { body: { link: url } });
    const asked = (await box.begin("Begin", { title: "Shop" })).turn.askToRun("make deploy");
    await locked.receive();
    expect(await locked.shown()).toEqual([
      { title: expect.stringContaining("build-box"), body: "make deploy", actions: ["Allow", "Deny"] },
    ]);
    link.cut();
    await locked.press("Allow");
    expect(await locked.shown()).toMatchObject([
      { body: expect.stringContaining("That machine cannot be reached. Answer queued") },
    ]);

    link.restore();
    await locked.sync();
    expect(await asked).toBe("allow");
    await expect.poll(locked.shown).toEqual([]);
  },
);

pushTest(
  "Stop drops an Allow that was pressed offline on a notification",
  async ({ relay, link, puppet, phone, locked }) => {
    const { id } = await relay.createConversation("puppet", { title: "Shop" });
    await relay.send(id, "Begin");
    const asked = (await puppet.nextTurn()).askToRun("make deploy");
    await locked.receive();
    await phone.goto(`${link.url}/c/${id}`);
    await expect(card(phone)).toBeVisible();
    link.cut();
    await locked.press("Allow");
    await expect(card(phone)).toContainText("Answer queued");
    await button(phone, "Stop").click();
    await expect(card(phone)).toContainText("before it left this device");
    await expect.poll(locked.shown).toEqual([]);
    link.restore();
    expect(await asked).toBe("cancelled");
  },
);

pushTest(
  "a message that is refused while the app is closed is told of",
  async ({ relay, link, phone, locked }) => {
    const { id } = await relay.createConversation("puppet");
    await phone.goto(`${link.url}/c/${id}`);
    await expect(button(phone, "Send")).toBeVisible();
    link.cut();
    await sendMessage(phone, "Written on the train");
    await expect.poll(() => stored(phone)).toContain('"sequence"');
    await phone.goto("about:blank");
    await relay.api("DELETE /api/conversations/:id", { params: { id } });
    link.restore();
    await locked.sync();
    await expect.poll(locked.shown).toMatchObject([{ title: "Your message was not sent" }]);
  },
);

pushTest("a push that the service refuses shows on Home", async ({ phone, link, agent, optedIn }) => {
  optedIn[0].answerWith({ status: 403 });
  await phone.goto("about:blank");
  void agent.ask(DATABASE);
  await optedIn[0].next();
  await phone.goto(link.url);
  await expect(phone.getByRole("alert")).toContainText("403");
});

pushTest(
  "a queued answer that the relay then refuses turns its notification into the reason",
  async ({ relay, link, agent, locked }) => {
    const asked = agent.ask(DATABASE);
    await locked.receive();
    link.cut();
    await locked.press("PostgreSQL");
    expect(await locked.shown()).toMatchObject([{ body: expect.stringContaining("Answer queued") }]);

    await relay.answer(await relay.untilCard(), { choices: ["SQLite"] });
    link.restore();
    await locked.sync();
    await expect
      .poll(locked.shown)
      .toEqual([{ title: "Terminal agent", body: "Already answered on Test script: SQLite", actions: [] }]);
    expect((await asked).structuredContent?.answers?.[0].answer).toBe("SQLite");
  },
);

pushTest(
  "a button for a card that was answered elsewhere opens the conversation, which says so",
  async ({ relay, link, agent, phone, locked }) => {
    void agent.ask(DATABASE);
    await locked.receive();
    await relay.answer(await relay.untilCard(), { choices: ["SQLite"] });
    await locked.press("PostgreSQL");
    expect(await locked.shown()).toMatchObject([{ body: "Already answered on Test script: SQLite" }]);

    await phone.goto(link.url + (await locked.opened())[0]);
    await expect(phone.getByText("Already answered by Test script: SQLite")).toBeVisible();
  },
);

pushTest(
  "a tap lands on the card, and a closed card's notification is cleared",
  async ({ relay, link, agent, phone, locked }) => {
    void agent.ask(DATABASE);
    await locked.receive();
    await relay.answer(await relay.untilCard(), { text: "Neither" });
    await locked.receive();
    expect(await locked.shown()).toEqual([]);

    void agent.ask({ question: "Which extras?", options: ["Mail", "Search"], multiSelect: true });
    await locked.receive();
    expect(await locked.shown()).toMatchObject([{ actions: [] }]);
    await locked.press();
    await phone.goto(link.url + (await locked.opened())[0]);
    await expect(card(phone, "Which extras?")).toBeInViewport();
  },
);

pushTest(
  "with every request held, a tap shows the pushed card whole and queues its answer, and a row shows its transcript",
  async ({ relay, link, puppet, phone, locked }) => {
    const { id } = await relay.createConversation("puppet", { title: "Shop" });
    await relay.send(id, "Begin");
    const turn = await puppet.nextTurn();
    turn.say("Looking around.");
    await phone.goto(`${link.url}/c/${id}`);
    await expect(phone.getByText("Looking around.")).toBeVisible();
    await expect.poll(() => stored(phone)).toMatch(/"text":"Looking around/);
    await phone.goto("about:blank");

    link.swallowAll();
    const command = `echo ${"a long command ".repeat(40)}and its end`;
    const asked = turn.askToRun(command);
    await locked.receive();
    await locked.press();
    await phone.goto(link.url + (await locked.opened())[0]);
    await expect(card(phone)).toContainText(command);
    await button(phone, "Allow").click();
    await expect(card(phone)).toContainText(/Sending|Answer queued/);

    await phone.goto(link.url);
    await openConversation(phone, "Shop");
    await expect(phone.locator(".transcript")).toContainText("Looking around.");
    link.cut();
    link.restore();
    expect(await asked).toBe("allow");
  },
);

pushTest(
  "a pushed card of a peer's unknown conversation shows with every request held, and goes if it was settled meanwhile",
  async ({ relay, link, phone, locked }) => {
    await using box = await startPuppetRelay({ config: { name: "build-box" } });
    const { url } = await box.relay.api("POST /api/peers/links", { body: { level: "read", devices: true } });
    await relay.api("POST /api/peers", { body: { link: url } });
    await box.begin("Begin", { title: "Known" });
    await phone.goto(link.url);
    await expect.poll(() => stored(phone)).toContain("Known");
    await phone.goto("about:blank");

    link.swallowAll();
    void (await box.begin("Begin", { title: "Shop" })).turn.askToRun("make deploy");
    await locked.receive();
    await locked.press();
    await box.relay.answer(await box.relay.untilCard(), { choices: ["Deny"] });
    await phone.goto(link.url + (await locked.opened())[0]);
    await expect(card(phone)).toContainText("make deploy");
    link.cut();
    link.restore();
    await expect(card(phone)).toBeHidden();
  },
);

pushTest(
  "a card too long for its push is fetched as that arrives, and a late push brings no card back",
  async ({ relay, link, agent, phone, optedIn, locked }) => {
    const note = `${"Some background. ".repeat(300)}The end.`;
    void agent.ask({ ...DATABASE, note });
    const { text } = await optedIn[0].next();
    expect(text).not.toContain("background");
    await locked.deliver(text);
    link.swallowAll();
    await phone.goto(link.url);
    await expect(card(phone)).toContainText(note);

    await relay.answer(await relay.untilCard(), { text: "Neither" });
    await phone.goto("about:blank");
    await optedIn[0].next();
    void agent.ask({ question: "Which port?" });
    const late = await optedIn[0].next();
    await relay.answer(await relay.untilCard(), { text: "80" });
    link.cut();
    link.restore();
    await phone.goto(link.url);
    await expect(phone.getByText("Nothing needs you")).toBeVisible();
    await expect.poll(() => stored(phone)).not.toContain("background");
    await phone.goto("about:blank");
    await locked.deliver(late.text);
    await phone.goto(link.url);
    await expect(phone.getByText("Nothing needs you")).toBeVisible();
  },
);

/** A card that overtakes the page's `presence` frame is rightly pushed. A later pong shows that the frame arrived. */
async function openInForeground(page: Page, url: string): Promise<void> {
  const frames: string[] = [];
  page.on("websocket", (socket) => {
    socket.on("framesent", ({ payload }) => frames.push(JSON.parse(payload).type));
    socket.on("framereceived", ({ payload }) => frames.push(JSON.parse(payload).type));
  });
  await page.goto(url);
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect.poll(() => frames).toContain("presence");
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect.poll(() => frames.join(" ")).toMatch(/presence.*ping.*pong/);
}

pushTest(
  "a card shown in the foreground is pushed only once the app is left",
  async ({ phone, link, relay, agent, optedIn }) => {
    await openInForeground(phone, link.url);
    void agent.ask({ question: "Seen?" });
    await expect(card(phone, "Seen?")).toBeVisible();
    await expect.poll(() => relay.query("SELECT stage FROM alerts")).toEqual([{ stage: "watched" }]);
    expect(optedIn[0].received).toEqual([]);
    await phone.goto("about:blank");
    expect((await optedIn[0].next()).message).toMatchObject({ body: "Seen?" });
  },
);

pushTest(
  "after a 410 the app subscribes again with its choices, and says so when it cannot",
  async ({ phone, link, relay, optedIn }) => {
    const [first, second] = optedIn;
    const stored = () => relay.query("SELECT endpoint, topics FROM push_subscriptions");
    const topics = JSON.stringify(["questions", "plans", "failed", "checks"]);
    await phone.getByRole("checkbox", { name: "Finished" }).uncheck();
    await expect.poll(stored).toMatchObject([{ topics }]);

    first.answerWith({ status: 410 });
    await button(phone, "Send a test").click();
    await expect(phone.getByRole("alert")).toContainText("410");
    await phone.reload();
    await expect.poll(stored).toEqual([{ endpoint: second.subscription.endpoint, topics }]);
    await button(phone, "Send a test").click();
    await expect(phone.getByText("The push service took it.")).toBeVisible();

    second.answerWith({ status: 410 });
    await button(phone, "Send a test").click();
    await expect(phone.getByRole("alert")).toContainText("410");
    await phone.goto(link.url);
    await expect(phone.getByRole("alert")).toContainText("Notifications no longer reach this device");
  },
);

test("an iPhone's browser tab is told to install the app first", async ({ addDevice, relay }) => {
  const iPhone = await addDevice({
    userAgent: "Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) Safari/604.1",
  });
  await iPhone.goto(`${relay.url}/settings/notifications`);
  await expect(iPhone.getByText("Add to Home Screen")).toBeVisible();
});
