import type { BrowserContext } from "@playwright/test";
import { untilInstalled } from "../rigs/browser.ts";
import { loadedCode } from "../rigs/loaded-code.ts";
import { startRelay } from "../rigs/relay.ts";
import { expectWords, openTab, startBrowser, tap, timeLoad } from "./browser.ts";
import { compare, median, repeat, report } from "./figures.ts";
import { seed } from "./seed.ts";
import { BARE, launch } from "./servers.ts";
import { startSlowLink } from "./slow-link.ts";

const SLOWDOWN = 4;
const RUNS = 5;

export async function phone(): Promise<void> {
  await using relay = await startRelay();
  await seed(relay, [50, 50_000, ...Array(18).fill(10)]);
  await using bare = await launch(BARE, relay);
  await using browser = await startBrowser(relay);
  using link = await startSlowLink(relay.url);
  using bareLink = await startSlowLink(bare.url);
  const signInLink = async () => (await relay.api("POST /api/links")).url.replace(relay.url, link.url);

  async function load(device: BrowserContext, url: string, words: string) {
    const { page } = await openTab(device, SLOWDOWN);
    const ms = await timeLoad(page, url, words);
    const sizes = await loadedCode(page);
    await page.close();
    const sum = (column: "compressed" | "plain") =>
      sizes.reduce((total, size) => total + size[column], 0) / 1000;
    return { ms, compressed: sum("compressed"), plain: sum("plain") };
  }

  async function visitAnew(url: string, words: string) {
    await using device = await browser.newPhone();
    return await load(device, url, words);
  }

  const visits = await repeat(RUNS, async () => visitAnew(await signInLink(), "Job 19."));
  const barePage = median(await repeat(RUNS, async () => (await visitAnew(bareLink.url, "Bare")).ms)) / 1000;
  const [{ compressed = 0, plain = 0 } = {}] = visits;
  const common = { unit: "s", baseline: barePage, against: "a bare page" };
  report({
    what: "Compressed script and style before Home shows",
    value: compressed,
    unit: "kB",
    baseline: plain,
    against: "uncompressed",
    target: { most: 40 },
  });
  report({
    what: "Slow phone, sign-in link to Home with 20 conversations",
    value: median(visits.map(({ ms }) => ms)) / 1000,
    ...common,
    target: { mostTimes: 2.2 },
  });

  async function installed(): Promise<BrowserContext> {
    link.isSlow = false;
    const device = await browser.newPhone();
    const { page } = await openTab(device);
    await timeLoad(page, await signInLink(), "Job 19.");
    await untilInstalled(page);
    // The list is stored a moment after it is drawn.
    await Bun.sleep(1500);
    await page.close();
    link.dropConnections();
    link.isSlow = true;
    return device;
  }

  {
    await using device = await installed();
    link.isSilent = true;
    const openings = await repeat(RUNS + 2, async () => (await load(device, link.url, "Job 19.")).ms);
    link.isSilent = false;
    report({
      what: "Slow phone, installed app to Home, with no request answered",
      value: median(openings) / 1000,
      ...common,
      target: { most: 0.4 },
    });
  }

  const open = (job: number) => async () => {
    await using device = await installed();
    const { page } = await openTab(device, SLOWDOWN);
    await timeLoad(page, link.url, "Job 19.");
    await page.getByText("Connecting…").waitFor({ state: "hidden" });
    // Its row on Home has these words too.
    const drawn = await expectWords(page, `The end of job ${job}.`, ".transcript");
    const tapped = await tap(page, "a", `Job ${job}.`);
    return ((await drawn()) - tapped) / 1000;
  };
  const [value, baseline] = await compare(RUNS, open(1), open(0));
  report({
    what: "Slow phone, open 50,000 items",
    value,
    unit: "s",
    baseline,
    against: "50 items",
    target: { mostTimes: 1.2 },
  });
}
