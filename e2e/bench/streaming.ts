import { untilInstalled } from "../rigs/browser.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { openTab, startBrowser, tap, timeLoad } from "./browser.ts";
import { repeat, report } from "./figures.ts";
import { PROSE } from "./seed.ts";
import { startSlowLink } from "./slow-link.ts";

const REPLY_CHARACTERS = 100_000;
const CHUNK_CHARACTERS = 50;
/** Slower than the worker gathers, so that each chunk travels and is drawn by itself. */
const CHUNK_MS = 35;
const PARTS = 4;

export async function streaming(): Promise<void> {
  await using rig = await startPuppetRelay();
  await using browser = await startBrowser(rig.relay);
  using link = await startSlowLink(rig.relay.url);
  link.isSlow = false;
  const { turn } = await rig.begin("Tell all");
  const { page, busyMs } = await openTab(await browser.newPhone());
  await timeLoad(page, (await rig.relay.link()).url.replace(rig.relay.url, link.url), "Tell all");
  await untilInstalled(page);
  await tap(page, "a", "Tell all");
  turn.say("Ready.\n\n");
  await page.getByText("Ready.").waitFor();

  // Every part is the same text, so that their costs differ only by what has gone before.
  const part = `${PROSE.slice(0, PROSE.indexOf("\n## ", REPLY_CHARACTERS / PARTS))}\n\n`;
  const chunks = part.match(new RegExp(`.{1,${CHUNK_CHARACTERS}}`, "gsu")) ?? [];
  const bytesBefore = link.bytesDown;
  const costs = await repeat(PARTS, async () => {
    const before = await busyMs();
    for (const chunk of chunks) {
      turn.say(chunk);
      await Bun.sleep(CHUNK_MS);
    }
    return ((await busyMs()) - before) / chunks.length;
  });
  const [sent, baseline] = [link.bytesDown - bytesBefore, PARTS * Buffer.byteLength(part)];
  report({
    what: "Bytes sent for a reply streamed 50 characters at a time",
    value: sent / 1000,
    unit: "kB",
    baseline: baseline / 1000,
    against: "its text",
    target: { mostTimes: 2 },
  });
  report({
    what: "Drawing cost of a chunk in its last quarter",
    value: costs.at(-1) ?? 0,
    unit: "ms",
    baseline: costs[0] ?? 0,
    against: "in its first",
    target: { mostTimes: 1.2 },
  });
}
