// What a slow phone shows while the relay answers nothing at all.
import { untilInstalled } from "../rigs/browser.ts";
import { offerSubscriptions, openTray } from "../rigs/notifications.ts";
import { startPuppetRelay } from "../rigs/puppet-relay.ts";
import { startPushService } from "../rigs/push-service.ts";
import { expectWords, openTab, startBrowser, tap, timeLoad } from "./browser.ts";
import { compare, report } from "./figures.ts";
import { startSlowLink } from "./slow-link.ts";

const SLOWDOWN = 4;
const RUNS = 3;

export async function noRequest(): Promise<void> {
  using service = startPushService();
  await using rig = await startPuppetRelay({ config: service.config });
  await using browser = await startBrowser(rig.relay);
  using link = await startSlowLink(rig.relay.url);
  link.isSlow = false;
  const { turn } = await rig.begin("Plan the shop");
  turn.say("Looking at the shop.");
  const phone = await browser.newPhone();
  const { page } = await openTab(phone);
  const endpoint = service.subscribe();
  await offerSubscriptions(page, [endpoint]);
  await timeLoad(page, (await rig.relay.link()).url.replace(rig.relay.url, link.url), "Plan the shop");
  await untilInstalled(page);
  await tap(page, "a", "Plan the shop");
  await page.locator(".transcript", { hasText: "Looking at the shop." }).waitFor();
  await page.goto(`${link.url}/settings/notifications`);
  await tap(page, "button", "Turn on notifications");
  await page.getByText("Send a test").waitFor();
  const tray = await openTray(page);
  await page.goto("about:blank");

  async function inNewTab(
    isSilent: boolean,
    measure: (tab: typeof page) => Promise<number>,
  ): Promise<number> {
    link.dropConnections();
    Object.assign(link, { isSlow: true, isSilent });
    await using tab = (await openTab(phone, SLOWDOWN)).page;
    return (await measure(tab)) / 1000;
  }

  const toTranscript = (isSilent: boolean) => () =>
    inNewTab(isSilent, async (tab) => {
      await timeLoad(tab, link.url, "Plan the shop");
      const drawn = await expectWords(tab, "Looking at the shop.", ".transcript");
      const tapped = await tap(tab, "a", "Plan the shop");
      return (await drawn()) - tapped;
    });
  const transcript = await compare(RUNS, toTranscript(true), toTranscript(false));

  const tools = await turn.tools();
  let cards = 0;
  /** Each card is raised while the app is closed. */
  const toCard = (isSilent: boolean) => async () => {
    link.isSilent = isSilent;
    const question = `Take step ${cards++}?`;
    const asked = tools.ask({ question, options: ["Yes", "No"], note: `Why: ${question}` });
    let push = await endpoint.next();
    while (push.message.type === "clear") push = await endpoint.next();
    await tray.deliver(push.text);
    await tray.press();
    const path = (await tray.opened()).at(-1);
    const seconds = await inNewTab(isSilent, (tab) => timeLoad(tab, link.url + path, `Why: ${question}`));
    await rig.relay.answer(await rig.relay.untilCard(), { choices: ["No"] });
    await asked;
    return seconds;
  };
  const card = await compare(RUNS, toCard(true), toCard(false));
  await tools.close();

  for (const [what, [value, baseline]] of [
    ["a row's tap to its cached transcript", transcript],
    ["a notification's tap to its card, from a closed app", card],
  ] as const) {
    report({
      what: `Slow phone, ${what}, with no request answered`,
      value,
      unit: "s",
      baseline,
      against: "with the relay answering",
      target: { mostTimes: 1.2 },
    });
  }
}
