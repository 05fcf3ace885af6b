import {
  button,
  card,
  chip,
  chooseInNew,
  composer,
  conversationRow,
  expect,
  openConversation,
  openNew,
  pressAndConfirm,
  sendMessage,
  stored,
  tab,
  test,
} from "../rigs/browser.ts";
import { startLink } from "../rigs/link.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { commitAll, PNG, writeFiles } from "../workspace/rig.ts";

test.use({ relayOptions: { config: { name: "laptop" } } });

test("another machine is run from the same app, while it sleeps too, until its grant is revoked", async ({
  phone,
  relay,
  link,
  agent,
}) => {
  test.slow();
  await using box = await startPuppetRelay({ config: { name: "build-box" } });
  const between = await startLink(box.relay.url);
  await using _ = { [Symbol.asyncDispose]: between.close };
  writeFiles(box.relay.folder, { "cart.ts": "export const total = 1;\n" });
  commitAll(box.relay.folder);
  const { turn } = await box.begin("Mend the basket", { title: "Basket" });
  const tools = await turn.tools();
  const home = () => phone.goto(link.url);

  async function pair(devices: boolean) {
    const { url } = await box.relay.api("POST /api/peers/links", { body: { level: "read", devices } });
    await relay.api("POST /api/peers", { body: { link: url.replace(box.relay.url, between.url) } });
  }

  const database = tools.ask({ question: "Which database?", options: ["PostgreSQL", "SQLite"] });
  await test.step("without the grant, its card counts on Home and leads to its own address", async () => {
    await pair(false);
    await expect(phone.getByRole("link", { name: "Which database?" })).toHaveAttribute(
      "href",
      new RegExp(`^${between.url}/c/`),
    );
    await expect(phone.getByText("1 open question")).toBeVisible();
    await expect(phone).toHaveTitle("(1) Beckon");
  });

  await test.step("with it, the cards of both are one list, and so is their history", async () => {
    await pair(true);
    await expect(card(phone)).toContainText("on build-box");
    const colour = agent.ask({ question: "Which colour?", options: ["Teal"] });
    await expect(phone).toHaveTitle("(2) Beckon");
    await phone.getByRole("link", { name: "Inbox 2" }).click();
    await button(phone, "SQLite").click();
    expect((await database).structuredContent?.answers?.[0].answer).toBe("SQLite");
    await expect(card(phone, "Which database?")).toBeHidden();
    await button(phone, "Teal").click();
    await colour;
    await expect(phone.getByRole("region", { name: "History" }).getByRole("listitem")).toHaveText([
      /laptop.*Which colour\?/,
      /build-box.*Which database\?.*Answered by .+ via laptop/,
    ]);
  });

  await test.step("its conversation takes a picture and a command, and shows its changes", async () => {
    writeFiles(box.relay.folder, { "cart.ts": "export const total = 2;\n" });
    turn.say("Prices now count whole cents.");
    turn.end();
    await home();
    await expect(conversationRow(phone, "Basket")).toContainText("build-box · project");
    await openConversation(phone, "Basket");
    await button(phone, "Attach").click();
    const [chooser] = await Promise.all([
      phone.waitForEvent("filechooser"),
      button(phone, "Take a photo").click(),
    ]);
    await chooser.setFiles({ name: "till.png", mimeType: "image/png", buffer: PNG });
    await expect(phone.getByRole("list", { name: "Attachments" })).toContainText("kB");
    await sendMessage(phone, "Like this till");
    await expect(phone.getByRole("img", { name: "till.png" })).toHaveJSProperty("naturalWidth", 192);
    (await box.puppet.nextTurn()).end();
    await sendMessage(phone, "!echo $((6 * 7))", "Run");
    await expect(phone.getByText("42", { exact: true })).toBeVisible();
    await tab(phone, "Changes").click();
    await expect(phone.getByRole("region", { name: "Changes" })).toContainText("cart.ts");
  });

  await test.step("its menu names the machine, and archives with Undo", async () => {
    await tab(phone, "Chat").click();
    await button(phone, "Menu").click();
    await button(phone, "Continue in a terminal").click();
    await expect(phone.getByRole("dialog")).toContainText("On build-box");
    await phone.keyboard.press("Escape");
    await button(phone, "Menu").click();
    await button(phone, "Archive").click();
    await expect(button(phone, "Undo")).toBeVisible();
    await expect(conversationRow(phone, "Basket")).toBeHidden();
    await button(phone, "Undo").click();
    await expect(conversationRow(phone, "Basket")).toBeVisible();
  });

  await test.step("its previews are set up at its own address", async () => {
    await phone.goto(`${link.url}/settings`);
    await phone.getByRole("link", { name: "Settings on build-box" }).click();
    await expect(phone.getByText(/^Beckon .+ on build-box$/)).toBeVisible();
    await phone.getByRole("link", { name: "Previews" }).click();
    await expect(phone.getByRole("link", { name: "Open its own Settings" })).toHaveAttribute(
      "href",
      `${between.url}/settings/previews`,
    );
  });

  await test.step("a search finds the messages of both, the newest first", async () => {
    const here = await relay.createConversation("puppet", { title: "Notes" });
    await relay.send(here.id, "Count the cents here too");
    await expect
      .poll(async () => (await relay.api("GET /api/search", { query: { q: "cents" } })).hits)
      .toHaveLength(1);
    await phone.goto(`${link.url}/search?q=cents`);
    const hits = phone.getByRole("list", { name: "Messages" }).getByRole("link");
    await expect(hits).toHaveText([/Notes.*laptop/, /Basket.*build-box/]);
    await hits.last().click();
    await expect(phone.getByRole("heading", { name: "Basket", level: 1 })).toBeVisible();
  });

  await test.step("New starts there, with what was typed before the machine was chosen", async () => {
    await home();
    await openNew(phone);
    await composer(phone).fill("Deploy the shop");
    await chip(phone, "Machine").click();
    await phone.getByRole("radio", { name: "build-box" }).click();
    await expect(chip(phone, "Machine")).toHaveText("build-box");
    await chooseInNew(phone, { agent: "Puppet" });
    await button(phone, "Send").click();
  });
  const deploy = await box.puppet.nextTurn();
  expect(deploy.text).toContain("Deploy the shop");

  await test.step("an answer waits while it sleeps, outlasts a reload, and arrives once", async () => {
    const asked = deploy.askToRun("make deploy");
    await expect(card(phone)).toBeVisible();
    await home();
    await expect(card(phone)).toBeVisible();
    between.cut();
    await expect(phone.getByText("build-box is asleep or out of reach.")).toBeVisible();
    await button(phone, "Allow").click();
    await expect(card(phone)).toContainText("build-box is asleep. Answer queued");
    await phone.reload();
    await expect(phone.getByText("1 waiting to send")).toBeVisible();
    await expect(conversationRow(phone, "Basket")).toContainText("build-box (asleep)");
    await expect(phone).toHaveTitle("(1) Beckon");
    between.restore();
    expect(await asked).toBe("allow");
    await expect(card(phone)).toBeHidden();
  });

  await test.step("a card that came while the phone was away still counts once its machine sleeps", async () => {
    await phone.goto("about:blank");
    const asked = deploy.askToRun("make clean");
    await expect.poll(async () => (await relay.api("GET /api/peers/cards")).relays[0].cards).toHaveLength(1);
    between.cut();
    await phone.goto(`${link.url}/c/${crypto.randomUUID()}`);
    await expect(phone.getByRole("alert")).toContainText("on none of the machines that can be shown now");
    const [{ id }] = (await relay.api("GET /api/peers")).peers;
    await phone.goto(`${link.url}/settings/projects?on=${id}`);
    await expect(phone.getByRole("alert")).toContainText("build-box did not answer");
    await home();
    await expect(phone.getByText("1 open question")).toBeVisible();
    await phone.getByRole("link", { name: "Run this command?" }).click();
    between.restore();
    await button(phone, "Allow").click();
    expect(await asked).toBe("allow");
    await home();
  });

  await test.step("a message that leaves just after a revocation is sent once the two are paired again", async () => {
    await openConversation(phone, "Basket");
    await expect(phone.getByText("Prices now count whole cents.")).toBeVisible();
    link.swallowWebSockets();
    const [{ id }] = (await box.relay.api("GET /api/peers")).peers;
    await box.relay.api("PATCH /api/peers/:id", { params: { id }, body: { devicesHere: false } });
    await expect.poll(async () => (await relay.api("GET /api/peers")).peers[0].devicesThere).toBe(false);
    await sendMessage(phone, "Round it up");
    await expect(phone.getByText("Not sent")).toBeVisible();
    await home();
    await expect(phone.getByText("build-box no longer lets this device in")).toBeVisible();
    await pair(true);
    const next = await box.puppet.nextTurn();
    expect(next.text).toContain("Round it up");
    next.end();
  });

  await test.step("while it runs another version, Home shows what was written for it", async () => {
    await openConversation(phone, "Basket");
    await composer(phone).fill("And the tax?");
    const page = await phone.context().newPage();
    await page.routeWebSocket(`${link.url.replace("http", "ws")}/api/live*`, (socket) =>
      socket
        .connectToServer()
        .onMessage((frame) =>
          socket.send(String(frame).replace('"state":"online"', '"state":"other_version"')),
        ),
    );
    await page.goto(link.url);
    between.cut();
    await expect(phone.getByText("build-box · Asleep")).toBeVisible();
    between.restore();
    await expect(page.getByText("build-box runs another version")).toBeVisible();
    await expect(page.getByRole("blockquote")).toHaveText("And the tax?");
    await page.close();
  });

  await test.step("revoking takes its conversations off the device, and shows what was never sent", async () => {
    await phone.goto(`${link.url}/settings/relays`);
    await phone.getByRole("button", { name: "build-box" }).click();
    await pressAndConfirm(phone, "Revoke Your devices control build-box", "Revoke");
    await expect.poll(async () => (await box.relay.api("GET /api/peers")).peers[0].devicesHere).toBe(false);
    await home();
    await expect(phone.getByText("build-box no longer lets this device in")).toBeVisible();
    await expect(phone.getByRole("blockquote")).toHaveText("And the tax?");
    await expect(conversationRow(phone, "Basket")).toBeHidden();
    await button(phone, "Dismiss").click();
    await expect.poll(() => stored(phone)).not.toMatch(/And the tax|whole cents/);
    expect(await phone.evaluate(() => Object.keys(sessionStorage).join())).not.toContain("beckon@");
  });
});
