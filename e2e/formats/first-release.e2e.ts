// An upgrade in place from the first release: its own relay, workers and app, and then today's on the same home and phone.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { choose } from "../rigs/api-client.ts";
import {
  button,
  card,
  composer,
  expect,
  sendMessage,
  stored,
  tab,
  testWithServiceWorker,
  untilInstalled,
} from "../rigs/browser.ts";
import { FULL_RUN } from "../rigs/full-run.ts";
import { untilGone } from "../rigs/puppet-relay.ts";
import { BECKON, ROOT } from "../rigs/relay.ts";
import { copySources } from "../rigs/source-copy.ts";
import { until } from "../rigs/until.ts";

const RELEASE = "3abcf57e";

const test = testWithServiceWorker.extend<{ installed: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  installed: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), "beckon-release-"));
    execFileSync("git", ["archive", `--output=${join(folder, "release.tar")}`, RELEASE], { cwd: ROOT });
    execFileSync("tar", ["-xf", "release.tar"], { cwd: folder });
    execFileSync(process.execPath, ["install", "--frozen-lockfile", "--production", "--silent"], {
      cwd: folder,
    });
    await use(folder);
    rmSync(folder, { recursive: true });
  },
  relayOptions: ({ installed }, use) =>
    use({ command: [...BECKON.slice(0, -1), join(installed, "server/cli/main.ts")] }),
});

test.skip(!FULL_RUN, "It installs and builds the old release.");
test.skip(
  spawnSync("git", ["cat-file", "-e", RELEASE], { cwd: ROOT }).status !== 0,
  "This copy lacks the history. Run: git fetch --unshallow",
);

test("the first release's home and outbox open whole, and each agent that it left waiting gets its answer", async ({
  phone,
  relay,
  link,
  puppet,
  installed,
  openTurn,
}) => {
  test.slow();
  async function begin(text: string) {
    const { id } = await relay.createConversation("puppet");
    await relay.send(id, text);
    return { id, turn: await puppet.nextTurn() };
  }
  const building = await begin("Build it");
  const approved = building.turn.askToRun("make");
  const rebooted = await begin("Paint it");
  await using lostTools = await rebooted.turn.tools();
  void lostTools.ask({ question: "Which colour?" });
  const [approval, question] = [await relay.untilCard(building.id), await relay.untilCard(rebooted.id)];
  const upload = crypto.randomUUID();
  await relay.request("PUT", `/api/conversations/${building.id}/uploads/${upload}?name=notes.txt`, "Notes");
  await relay.send(building.id, "Read this", { attachments: [upload] });

  const { id, turn } = await openTurn();
  turn.say("Counting 羊");
  await using tools = await turn.tools();
  const asked = tools.ask({ question: "Deploy?", options: ["Now", "Later"] });
  await expect(card(phone, "Deploy?")).toBeVisible();
  await untilInstalled(phone);
  void link.lose("request", /POST \S+\/(answer|messages)/);
  await button(phone, "Later").click();
  await sendMessage(phone, "Then tidy up", "Queue");
  await composer(phone).fill("Half a thought");
  for (const text of ["Then tidy up", "Half a thought"])
    await expect.poll(() => stored(phone)).toContain(text);
  const read = async () => ({
    items: await Promise.all([id, building.id].map(relay.items)),
    cards: (await relay.cards()).map(({ id, question, detail }) => ({
      id,
      question,
      ...(detail && { detail }),
    })),
  });
  const before = await read();
  await expect(tab(phone, "Chat")).toBeHidden();

  await relay.kill("SIGTERM");
  process.kill(-rebooted.turn.agent.parent, "SIGKILL");
  await untilGone(rebooted.turn.agent.parent);
  rmSync(installed, { recursive: true });
  copySources(installed);
  await relay.start();
  expect(await read()).toMatchObject(before);

  // Only today's app has tabs, so it is the one that sends what the old app stored.
  await expect(async () => {
    await phone.reload();
    await expect(tab(phone, "Chat")).toBeVisible({ timeout: 2000 });
  }).toPass();
  await expect(composer(phone)).toHaveValue("Half a thought");
  link.restore();
  expect((await asked).structuredContent.answers).toEqual([{ question: "Deploy?", answer: "Later" }]);
  turn.end();
  expect((await puppet.nextTurn()).text).toBe("Then tidy up");

  await relay.answer(approval, choose(approval, "allow"));
  expect(await approved).toBe("allow");
  building.turn.end();
  const [attached] = /\/\S+notes\.txt/.exec((await puppet.nextTurn()).text);
  expect(readFileSync(attached, "utf8")).toBe('"Notes"');

  await relay.answer(question, { text: "Blue" });
  const resumed = await puppet.nextTurn();
  expect(resumed.text).toContain("Answer: Blue");
  expect(resumed.agent.sessionId).toBe(rebooted.turn.agent.sessionId);
  resumed.end();
  await until(async () => (await relay.history()).every(({ delivery }) => delivery === "delivered"));
  expect(puppet.turns).toHaveLength(6);
});
