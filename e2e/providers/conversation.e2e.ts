// What the conversation screen shows of its agent.
import { button, card, composer, expect, openConversation, sendMessage } from "../rigs/browser.ts";
import { startRelay } from "../rigs/relay.ts";
import { claude } from "./rows.ts";
import { test } from "./with-claude.ts";

test("a model and an effort go with the next message, and the sheet shows context, cost and tasks", async ({
  phone,
  relay,
  model,
}) => {
  const { id } = await relay.createConversation("claude", { title: "Shed", mode: "autopilot" });
  await openConversation(phone, "Shed");
  const chip = phone.getByRole("button", { name: /^Mode:/ });
  const sheet = phone.getByRole("dialog");
  await chip.click();
  await expect(sheet.getByText("Not reported")).toHaveCount(2);
  await button(sheet, "Close").click();

  const rest = Promise.withResolvers<void>();
  const waiting = "while [ ! -e go ]; do sleep 0.1; done; echo dry now";
  model.script(
    { tool: claude.background("Wait for paint", waiting) },
    { text: "Nearly there", hold: rest.promise },
  );
  await sendMessage(phone, "First");
  await expect(phone.getByText("Nearly")).toBeVisible({ timeout: 30_000 });
  await chip.click();
  await sheet.getByLabel("Model").selectOption("sonnet");
  await sheet.getByLabel("Effort").selectOption("low");
  await button(sheet, "Close").click();
  await expect(chip).toHaveAccessibleName(/Sonnet.* next$/);
  await composer(phone).fill("Second");
  await expect(phone.getByText("a new mode or model needs a new turn")).toBeVisible();
  await button(phone, "Queue").click();
  rest.resolve();

  const request = await model.sent("Second");
  expect(request.model).toContain("sonnet");
  expect(JSON.stringify(request.body)).toContain('"effort":"low"');
  await relay.untilState(id, "idle");
  await expect(chip).not.toHaveAccessibleName(/next$/);
  await chip.click();
  await expect(sheet.getByText(/^120 of .* tokens$/)).toBeVisible();
  await expect(sheet.getByText(/\$0\.\d\d$/)).toBeVisible();
  await button(sheet, "Close").click();

  await phone.getByRole("button", { name: "1 task running" }).click();
  await sheet.getByText("Wait for paint").click();
  await expect(sheet.getByText("No output yet")).toBeVisible();
  await Bun.write(`${relay.folder}/go`, "");
  await expect(sheet.getByText("dry now")).toBeVisible();
  await button(sheet, "Close").click();
  await expect(phone.getByText("task running")).toBeHidden();
});

test("a background command shows its output as it runs, and has Stop", async ({ phone, relay, model }) => {
  await relay.createConversation("claude", { title: "Shed", mode: "autopilot" });
  await openConversation(phone, "Shed");
  model.script({ tool: claude.background("Serve", "echo up at $((6 + 1)); sleep 600") });
  await sendMessage(phone, "Start it");
  await phone.getByText("In the background: Serve").click({ timeout: 30_000 });
  await expect(phone.getByText("up at 7")).toBeVisible();
  await button(phone, "Stop Serve").click();
  await expect(phone.getByText("stopped", { exact: true })).toBeVisible();
  await expect(phone.getByText("The owner stopped this command")).toBeVisible();
});

test("the to-do list shows live, and goes once it is done", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  const list = (...statuses: string[]) => {
    const entries = ["Buy paint", "Paint <b>it</b>"].map((content, index) => ({
      content,
      priority: "high",
      status: statuses[index],
    }));
    turn.update({ sessionUpdate: "plan", entries });
  };
  list("in_progress", "pending");
  await phone.getByRole("button", { name: "0 of 2 done Buy paint" }).click();
  list("completed", "in_progress");
  const todos = phone.getByRole("list", { name: "To-do list" }).getByRole("listitem");
  await expect(todos).toHaveText(["Buy paint", "Paint <b>it</b>"]);
  await expect(todos.first().getByRole("img")).toHaveAccessibleName("Done");
  await button(phone, "Close").click();
  await expect(phone.getByText("1 of 2 done")).toBeVisible();
  list("completed", "completed");
  await expect(phone.getByText("of 2 done")).toBeHidden();
});

test("commands and files complete, by tap and by keyboard", async ({ phone, relay, openTurn }) => {
  const files = { "src/shed door.ts": "", "src/shed.ts": "", "built/shed.js": "", ".gitignore": "built" };
  for (const [path, text] of Object.entries(files)) await Bun.write(`${relay.folder}/${path}`, text);
  const { turn } = await openTurn();
  const availableCommands = ["recompute", "compact"].map((name) => ({ name, description: `Runs ${name}` }));
  turn.update({ sessionUpdate: "available_commands_update", availableCommands });
  const options = phone.getByRole("listbox", { name: "Suggestions" }).getByRole("option");

  await composer(phone).pressSequentially("/comp");
  await expect(options).toHaveText([/^\/compact/, /^\/recompute/]);
  await options.first().tap();
  await expect(composer(phone)).toHaveValue("/compact ");
  await expect(composer(phone)).toBeFocused();

  await composer(phone).pressSequentially("@SHED.");
  await expect(options).toHaveText(["@src/shed.ts", "@built/shed.js"]);
  await composer(phone).press("Escape");
  await expect(options).toHaveCount(0);

  await Bun.$`git init --quiet`.cwd(relay.folder).env(relay.env);
  await composer(phone).press("Backspace");
  await expect(options).toHaveText(["@src/shed.ts", "@src/shed door.ts"]);
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await composer(phone).press(key);
  await expect(composer(phone)).toHaveValue('/compact @"src/shed door.ts" ');
});

test("a paired relay's name completes after @", async ({ phone, relay, openTurn }) => {
  await using other = await startRelay({ config: { name: "workshop" } });
  await other.api("PATCH /api/peers", { body: { inbound: true } });
  const { url } = await other.api("POST /api/peers/links", { body: { level: "read" } });
  await relay.api("POST /api/peers", { body: { link: url } });
  await openTurn();
  await composer(phone).pressSequentially("Ask @work");
  await expect(phone.getByRole("option", { name: "@workshop" })).toBeVisible();
  await composer(phone).press("Tab");
  await expect(composer(phone)).toHaveValue("Ask @workshop ");
});

test("a long silence is flagged as stalled, but not while a card is open", async ({
  phone,
  relay,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  // Once this shows, no event of the turn's start is still on its way to end the silence.
  turn.say("Looking");
  await expect(phone.getByText("Looking")).toBeVisible();
  await expect(phone.getByText("Working…")).toBeVisible();
  relay.query("UPDATE turns SET last_output_at = ?", String(Date.now() - 11 * 60_000));
  await relay.api("PATCH /api/conversations/:id", { params: { id }, body: { title: "Silent" } });
  await phone.clock.setFixedTime(Date.now() + 11 * 60_000);
  await expect(phone.getByText(/^Stalled\? Model silent for \d\d min$/)).toBeVisible();
  void turn.askToRun("make");
  await expect(card(phone)).toBeVisible();
  await expect(phone.getByText("Stalled")).toBeHidden();
});
