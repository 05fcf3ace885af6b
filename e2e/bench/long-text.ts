import type { Page } from "@playwright/test";
import { FULL_RUN } from "../rigs/full-run.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { SHAPES, textOfShape, untilDrawn } from "../rigs/text-shapes.ts";
import { openTab, startBrowser, tap, timeLoad } from "./browser.ts";
import { report } from "./figures.ts";

const SMALL_BYTES = 50_000;
const LARGE_BYTES = 1_000_000;
const CHUNK_CHARACTERS = 20_000;
/** The one that once froze the page, and those that cost most in a full run. */
const HARDEST = ["one line of JSON", "deep lists", "a wide table"];

export async function longText(): Promise<void> {
  await using rig = await startPuppetRelay();
  await using browser = await startBrowser(rig.relay);
  const { page, busyMs } = await openTab(await browser.newPhone());
  await timeLoad(page, (await rig.relay.link()).url, "Beckon");
  let replies = 0;

  /** The main thread's work from the tap on its row until it has all been drawn. */
  async function draw(shape: string, bytes: number, isStreamed = false) {
    const title = `Reply ${replies++}.`;
    const text = textOfShape(shape, bytes);
    const { id, turn } = await rig.begin(title);
    const chunks = isStreamed ? (text.match(new RegExp(`.{1,${CHUNK_CHARACTERS}}`, "gs")) ?? []) : [];
    if (!isStreamed) {
      turn.say(text);
      turn.end();
      await rig.relay.untilState(id, "idle");
    }
    const longestTask = await watchTasks(page);
    const before = await busyMs();
    await tap(page, "a", title);
    for (const chunk of chunks) {
      turn.say(chunk);
      await Bun.sleep(40);
    }
    await untilDrawn(page.locator(".reply > .prose"));
    const perKilobyte = ((await busyMs()) - before) / (bytes / 1000);
    await page.goBack();
    return { perKilobyte, longestTask: await longestTask() };
  }

  await draw("a huge fence", SMALL_BYTES);
  const results = [];
  for (const shape of FULL_RUN ? Object.keys(SHAPES) : HARDEST)
    results.push({ shape, small: await draw(shape, SMALL_BYTES), large: await draw(shape, LARGE_BYTES) });
  const [shape = ""] = HARDEST;
  const [small, large] = [await draw(shape, SMALL_BYTES, true), await draw(shape, LARGE_BYTES, true)];
  results.push({ shape: `${shape}, streamed`, small, large });

  const growth = ({ small, large }: (typeof results)[number]) => large.perKilobyte / small.perKilobyte;
  const steepest = results.reduce((worst, each) => (growth(each) > growth(worst) ? each : worst));
  report({
    what: `Drawing each kB of a 1 MB reply, in the shape where that grows most (${steepest.shape})`,
    value: steepest.large.perKilobyte,
    unit: "ms",
    baseline: steepest.small.perKilobyte,
    against: "at 50 kB",
    target: { mostTimes: 1.2 },
  });
  const slowest = results.reduce((worst, each) =>
    each.large.longestTask > worst.large.longestTask ? each : worst,
  );
  report({
    what: `Longest task while a 1 MB reply is drawn and left, in the worst shape (${slowest.shape})`,
    value: slowest.large.longestTask,
    unit: "ms",
    baseline: slowest.small.longestTask,
    against: "at 50 kB",
    target: { most: 200 },
  });
}

/** Starts to watch. A timer that is always due runs between any two tasks, so its longest wait is the longest of them. */
async function watchTasks(page: Page): Promise<() => Promise<number>> {
  const watch = await page.evaluateHandle(() => {
    const state = { longest: 0, last: performance.now(), timer: 0 };
    state.timer = window.setInterval(() => {
      state.longest = Math.max(state.longest, performance.now() - state.last);
      state.last = performance.now();
    }, 10);
    return state;
  });
  return () =>
    watch.evaluate(async (state) => {
      await new Promise((resolve) => setTimeout(resolve, 100));
      clearInterval(state.timer);
      return state.longest;
    });
}
