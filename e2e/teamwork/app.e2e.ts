import {
  button,
  card,
  conversationRow,
  expect,
  openConversation,
  pressAndConfirm,
  test,
} from "../rigs/browser.ts";
import { pair, startTeam, teamOf } from "./rig.ts";

test.use({ relayOptions: { config: { name: "laptop", teamwork: { coalesceSeconds: 0 } } } });

test("relays are paired in Settings, and a peer's cards show in the Inbox", async ({ phone, relay }) => {
  await using box = await startTeam({ name: "build-box" });
  const { url } = await box.relay.api("POST /api/peers/links", { body: { level: "full" } });
  await phone.goto(new URL("/settings/relays", phone.url()).href);
  await button(phone, "Paste a pairing link").click();
  await phone.getByRole("textbox").fill("hello");
  await button(phone, "Pair").click();
  await expect(phone.getByRole("alert")).toContainText("no pairing link");
  await phone.getByRole("textbox").fill(url);
  await phone.getByRole("radio", { name: "Read" }).check();
  await button(phone, "Pair").click();
  const row = phone.getByRole("button", { name: "build-box" });
  await expect(row).toContainText(/Both ways · Beckon \d.*Online/);

  const asker = await box.agent({ title: "Deploy" });
  void asker.tools.ask({ question: "Roll back?" });
  const { id } = await box.relay.untilCard();
  await phone.goto(new URL("/inbox", phone.url()).href);
  await expect(phone.getByRole("link", { name: "Roll back?" })).toHaveAttribute(
    "href",
    `${box.relay.url}/c/${asker.id}?card=${id}`,
  );

  await box.relay.kill();
  await phone.goto(new URL("/settings/relays", phone.url()).href);
  await expect(row).toContainText("Asleep");
  await row.click();
  await expect(phone.getByRole("alert")).toContainText(
    /did not answer \((nothing is listening there|the connection was cut)\)/,
  );
  await button(phone, "Unpair").click();
  await button(phone.getByRole("dialog", { name: "Unpair build-box?" }), "Unpair").click();
  await expect(row).toBeHidden();
  expect((await relay.api("GET /api/peers")).peers).toEqual([]);
});

test("a link made in Settings survives being opened, and pairs at its level", async ({ phone, relay }) => {
  await using box = await startTeam({ name: "build-box" });
  await phone.goto(new URL("/settings/relays", phone.url()).href);
  await relay.api("PATCH /api/settings", { body: { relayTools: false } });
  await expect(phone.getByRole("alert")).toContainText("Beckon's tools are off");
  await button(phone, "Give agents Beckon's tools").click();
  await expect(phone.getByRole("alert")).toBeHidden();

  await button(phone, "Make a pairing link").click();
  await button(phone, "Make link").click();
  const link = await phone.getByText("/pair#").innerText();
  const visitor = await phone.context().newPage();
  await visitor.goto(link);
  await expect(visitor.getByText("This link pairs two relays")).toBeVisible();
  await visitor.close();
  expect(await box.relay.api("POST /api/peers", { body: { link } })).toMatchObject({
    health: { level: "prompt" },
  });
  await expect(phone.getByRole("dialog")).toContainText("This link has been used");
  await using _back = await pair(relay, box.relay, "read");
  expect((await relay.api("GET /api/peers")).peers).toMatchObject([
    { level: "prompt", health: { level: "read" } },
  ]);
});

test("started sessions, their prompts, events, asks, watches and schedules show to the owner", async ({
  phone,
  relay,
  puppet,
}) => {
  await phone.goto(new URL("/settings/relays", phone.url()).href);
  await phone.getByRole("checkbox", { name: "Agents may start" }).click();
  await expect.poll(async () => (await relay.api("GET /api/settings")).agentSessions).toBe(true);
  await phone.goto(new URL("/", phone.url()).href);
  const team = teamOf(relay, puppet);
  const lead = await team.agent({ title: "Release" });
  await openConversation(phone, "Release");

  const starting = lead.call("create_session", {
    text: "Review the <b>parser</b>",
    title: "Parser",
    wait_seconds: 0,
  });
  await expect(card(phone, "Start a session?")).toContainText("Review the <b>parser</b>");
  await expect(card(phone)).toContainText(`Folder: ${relay.folder}`);
  await relay.answer(await relay.untilCard(), { choices: ["Allow"] });
  const { session } = await starting;
  const watching = lead.call("subscribe", { sessions: [session], stalled_minutes: 90 });
  await expect(card(phone, "Watch sessions?")).toContainText(/- Parser\s*Stalled: 1 hour 30 minutes/);
  await relay.answer(await relay.untilCard(), { choices: ["Allow"] });
  await watching;
  await lead.call("schedule", { text: "Check the build", every_minutes: 10_080 });
  await lead.call("ask", { question: "Tag it now?", options: ["Yes", "No"] });
  await expect(card(phone, "Tag it now?")).toContainText("The agent carries on meanwhile");
  await button(phone, "Dismiss").click();
  const review = await team.turnWith("Review the");
  review.say("Two faults");
  review.end();
  await expect(phone.getByRole("list", { name: "Events" }).getByRole("listitem")).toHaveText([
    "Question closed: Release Tag it now?",
    "Finished: Parser Two faults",
  ]);

  await button(phone, "Menu").click();
  await button(phone, "Watches and schedules").click();
  await expect(phone.getByRole("dialog")).toContainText("Every week");
  await pressAndConfirm(phone, "End Watching Parser", "End");
  await expect(phone.getByText("Watching Parser")).toHaveCount(0);
  await phone.getByRole("link", { name: "Check the build" }).click();
  await expect(phone.getByText("set by the agent of “Release”")).toBeVisible();
  await expect(phone.getByRole("combobox", { name: "When" })).toHaveValue("asSet");
  await expect(button(phone, "Save")).toBeDisabled();
  await pressAndConfirm(phone, "Delete", "Delete");
  await expect(phone.getByText("Nothing is scheduled")).toBeVisible();

  await phone.goto(new URL("/", phone.url()).href);
  const [parent, child] = [conversationRow(phone, "Release"), conversationRow(phone, "Parser")];
  expect((await child.boundingBox())?.y).toBeGreaterThan((await parent.boundingBox())?.y ?? Infinity);
  await child.click();
  await phone.getByRole("link", { name: "Agent: Release" }).click();
  await expect(phone.getByRole("heading", { name: "Release", level: 1 })).toBeVisible();
});
