import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  testWithServiceWorker as base,
  button,
  composer,
  expect,
  openConversation,
  sendMessage,
  untilInstalled,
} from "../rigs/browser.ts";
import { BECKON } from "../rigs/relay.ts";
import { copySources } from "../rigs/source-copy.ts";

/** Runs the relay from a copy that sits in a `node_modules`, as an installed one does. */
const test = base.extend<{ installed: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  installed: async ({}, use) => {
    const prefix = mkdtempSync(join(tmpdir(), "beckon-installed-"));
    const root = join(prefix, "node_modules", "beckon");
    copySources(root);
    await use(root);
    rmSync(prefix, { recursive: true });
  },
  relayOptions: ({ installed }, use) =>
    use({ command: [...BECKON.slice(0, -1), join(installed, "server/cli/main.ts")] }),
});

test("a new version takes over without losing a draft or the outbox", async ({
  phone,
  relay,
  link,
  puppet,
  installed,
  openTurn,
}) => {
  const { turn } = await openTurn();
  turn.end();
  await expect(button(phone, "Send")).toBeVisible();
  await untilInstalled(phone);
  void link.lose("request", /POST \S+\/messages/);
  await sendMessage(phone, "Sent by the old version");
  await composer(phone).fill("Half a thought");

  const home = join(installed, "app/screens/home/home.tsx");
  writeFileSync(home, readFileSync(home, "utf8").replace("Nothing needs you", "The new version"));
  const worker = await phone.evaluateHandle(() => navigator.serviceWorker.controller);
  await relay.restart();
  await expect
    .poll(() => worker.evaluate((old) => navigator.serviceWorker.controller !== old), { timeout: 20_000 })
    .toBe(true);
  await expect(composer(phone)).toBeFocused();

  await button(phone, "Back").click();
  await expect(phone.getByText("The new version")).toBeVisible();
  await openConversation(phone, "Puppet show");
  await expect(composer(phone)).toHaveValue("Half a thought");
  await expect(phone.getByText("Sent by the old version")).toBeVisible();
  link.restore();
  const next = await puppet.nextTurn();
  expect(next.text).toBe("Sent by the old version");
  // The version number is the same, and the worker is replaced all the same.
  expect(next.agent.parent).not.toBe(turn.agent.parent);
});

base("an outbox in the first released format is still sent", async ({ phone, relay, puppet }) => {
  const { id: conversationId } = await relay.createConversation("puppet");
  const entry = {
    version: 1,
    id: crypto.randomUUID(),
    conversationId,
    type: "message",
    message: { text: "From long ago" },
  };
  await phone.evaluate(async (entry) => {
    const settled = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve));
    const opening = indexedDB.open("beckon-outbox");
    await settled(opening, "success");
    await settled(
      opening.result.transaction("entries", "readwrite").objectStore("entries").add(entry).transaction,
      "complete",
    );
  }, entry);
  await phone.reload();
  expect((await puppet.nextTurn()).text).toBe("From long ago");
});
