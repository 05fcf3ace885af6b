// bun e2e/formats/make-fixture.ts: keeps a database of the present format, for every later version to open.
import { Database } from "bun:sqlite";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { migrations } from "../../server/platform/store/migrations.ts";
import { jobsOf } from "../jobs/rig.ts";
import { choose } from "../rigs/api-client.ts";
import { signInDevice } from "../rigs/device.ts";
import { until } from "../rigs/until.ts";
import { startTeam } from "../teamwork/rig.ts";
import { openFixture } from "./fixture.ts";
import { readEverything } from "./reading.ts";

const folder = join(import.meta.dirname, `format-${migrations.length}`);
if (existsSync(folder)) throw new Error(`${folder} exists, and a released fixture is never changed.`);

await using team = await startTeam({ name: "laptop", previews: { enabled: true, port: 0 } });
await using box = await startTeam({ name: "box" });
const { relay } = team;
const pairing = await relay.api("POST /api/peers/links", { body: { level: "prompt", devices: true } });
await box.relay.api("POST /api/peers", { body: { link: pairing.url } });
await signInDevice(relay);

// The root is a folder on every machine.
const lead = await team.agent({ title: "Counting 羊", cwd: "/" }, "Count the sheep");
lead.turn.think("Where are they?");
lead.turn.update({
  sessionUpdate: "tool_call",
  toolCallId: "1",
  title: "ls",
  kind: "execute",
  status: "completed",
});
const running = lead.turn.askToRun("wc -l sheep.txt");
const approval = await relay.untilCard();
await relay.answer(approval, choose(approval, "allow_conversation"));
await running;
await relay.addRule("wc -l *", "allow", "/");
await relay.addRule("rm *", "deny", "/");
await relay.setCommands("reviewer", "/usr");
await lead.turn.askToRun("wc -l goats.txt");
const asking = lead.tools.ask({
  question: "How many?",
  form: { type: "object", properties: { count: { type: "integer" } } },
});
await relay.answer(await relay.untilCard(), { values: { count: "12" } });
await asking;
const { session } = await lead.allowed("create_session", { text: "Count the goats", wait_seconds: 0 });
(await team.turnWith("Count the goats")).fail(-32603, "No goats");
await relay.untilState(session, "failed");
await lead.allowed("subscribe", { sessions: [session] });
await lead.call("schedule", { text: "Count again", every_minutes: 10_080 });
await relay.api("POST /api/schedules", {
  body: {
    id: crypto.randomUUID(),
    conversationId: lead.id,
    text: "Count at dawn",
    cron: "0 6 29 2 *",
    timeZone: "Europe/Berlin",
  },
});
await lead.call("ask", { question: "Shear them?", options: ["Yes", "No"] });
await relay.api("POST /api/previews", {
  body: { id: crypto.randomUUID(), conversationId: lead.id, dir: "/usr", label: "Fold" },
});
lead.turn.say("Twelve **sheep** 🐑");
const cost = { amount: 0.41, currency: "USD" };
lead.turn.update({ sessionUpdate: "usage_update", used: 1200, size: 200_000, cost });
await lead.rest();
await jobsOf(relay).ended(await jobsOf(relay).run(lead.id, "echo 12"));
const undone = await team.agent({ cwd: "/" }, "Count the wolves");
undone.turn.say("None");
await undone.rest();
const { id: messageId } = await relay.send(undone.id, "Count the foxes");
(await team.turnWith("Count the foxes")).end();
await relay.untilState(undone.id, "idle");
await relay.api("POST /api/conversations/:id/undo", {
  params: undone,
  body: { id: crypto.randomUUID(), messageId },
});
const archived = await team.idle({ cwd: "/" });
await relay.api("PATCH /api/conversations/:id", {
  params: { id: archived },
  body: { archived: true, group: "Farm" },
});
await relay.run("stop", "--all");
await until(() => relay.workers().length === 0);

mkdirSync(folder);
using db = new Database(join(relay.home, "beckon.db"));
// So that it never comes due, however old the fixture gets.
db.run("UPDATE schedules SET next_at = ?", [Date.parse("2999-01-01")]);
db.run("VACUUM INTO ?", [join(folder, "beckon.db")]);
await using reopened = await openFixture(folder);
await Bun.write(
  join(folder, "expected.json"),
  `${JSON.stringify(await readEverything(reopened), null, 2)}\n`,
);
