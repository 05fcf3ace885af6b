import { test } from "../providers/with-claude.ts";
import { button, chip, composer, expect, openNew } from "../rigs/browser.ts";
import { resume, talkToClaude } from "./desk.ts";
import { standInTerminal } from "./stand-in-terminal.ts";

const AGENT_START = { timeout: 30_000 };

test("a desk conversation is continued on the phone, lent to a terminal, and taken back", async ({
  phone,
  relay,
  model,
}) => {
  test.slow();
  model.script({ text: "Tusks noted" });
  await talkToClaude(relay, model.url, "Remember the walrus");
  await openNew(phone);
  await chip(phone, "Options").click();
  await phone.getByRole("link", { name: "Continue one from your desk" }).click();
  await phone.getByRole("list", { name: "Conversations on disk" }).getByRole("button").click(AGENT_START);
  await expect(phone.getByText("Tusks noted")).toBeVisible(AGENT_START);

  await button(phone, "Menu").click();
  await button(phone, "Continue in a terminal").click();
  const command = await phone.getByText(/^beckon resume \w+$/).innerText();
  await button(phone, "Close").click();
  model.script({ text: "Endless words", hold: Promise.withResolvers().promise });
  const terminal = resume(relay, ...command.split(" ").slice(2), "--", "-p", "From the desk");
  await model.sent("From the desk");
  await expect(phone.getByText("Open in a terminal", { exact: true })).toBeVisible();
  await composer(phone).fill("From the phone");
  await expect(phone.getByText("once it is back from the terminal")).toBeVisible();
  await button(phone, "Queue").click();

  await button(phone, "Take back").click();
  await button(phone, "Close it there").click();
  expect((await terminal.done).stderr).toContain("back in Beckon");
  expect((await model.sent("From the phone")).history).toContain("From the desk");
  await expect(phone.locator(".bubble")).toHaveText([
    "Remember the walrus",
    "From the desk",
    "From the phone",
  ]);
});

test("a session in a terminal is answered and taken over from the phone", async ({ phone, relay }) => {
  await using terminal = standInTerminal(relay, "claude");
  await terminal.prompt("Feed the walrus");
  await phone.getByRole("link", { name: "Feed the walrus" }).click();
  await expect(phone.getByText("Working in a terminal").filter({ visible: true })).toBeVisible();
  await expect(composer(phone)).toHaveCount(0);
  await expect(button(phone, "Take over")).toHaveCount(0);

  const printed = terminal.ask("make clams");
  await button(phone, "Allow").click();
  expect(await printed()).toContain('"behavior":"allow"');
  await terminal.hook("StopFailure", { error: "overloaded" });
  await expect(button(phone, "Continue with…")).toBeVisible();
  await expect(button(phone, "Retry")).toHaveCount(0);
  await phone.locator(".bubble-row").getByRole("button").click();
  await expect(phone.getByRole("dialog").locator(".row")).toHaveText([/^Copy/, /^Fork/]);
  await button(phone, "Close").click();
  await terminal.finish("Walrus fed");
  await button(phone, "Take over").click();
  await button(phone, "Close it there").click();
  await expect(composer(phone)).toBeVisible();
  expect(await terminal.child.exited).not.toBe(0);

  await using codex = standInTerminal(relay, "codex");
  await codex.prompt("Feed the seal");
  await codex.ask("make fish")();
  await phone.goto(new URL("/", phone.url()).href);
  await expect(phone.getByText("1 waiting at the desk")).toBeVisible();
  await button(phone, "Actions").first().click();
  await button(phone, "Archive").click();
  await expect(phone.getByText("It goes on in its terminal.")).toBeVisible();
  await expect(button(phone, "Undo")).toBeVisible();

  await phone.goto(new URL("/settings/general", phone.url()).href);
  const away = phone.getByRole("checkbox", { name: "Away" });
  await away.click();
  await expect(away).toBeChecked();
  expect((await relay.run("away")).stdout).toContain("Away is on");
  await relay.run("away", "off");
  await expect(away).not.toBeChecked();
});
