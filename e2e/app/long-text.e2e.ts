import type { Locator, Page } from "@playwright/test";
import { button, card, expect, test } from "../rigs/browser.ts";
import { textOfShape, untilDrawn } from "../rigs/text-shapes.ts";

const withoutSpace = (text: string | null) => text?.replace(/\s/g, "");

/** Starts to watch. The function that it gives says how many characters the page gained at most between two frames. */
async function watchGrowth(page: Page): Promise<() => Promise<number>> {
  const growth = await page.evaluateHandle(() => {
    const state = { most: 0, length: 0 };
    (function look() {
      const { length } = document.body.textContent;
      Object.assign(state, { most: Math.max(state.most, length - state.length), length });
      requestAnimationFrame(look);
    })();
    return state;
  });
  return () => growth.evaluate(({ most }) => most);
}

async function copied(copy: Locator): Promise<string> {
  await copy.page().context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await copy.click();
  return copy.page().evaluate(() => navigator.clipboard.readText());
}

test("a long line of JSON is drawn over many frames, to its last character", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  const mostAtOnce = await watchGrowth(phone);
  const text = `${'{"id":7,"path":"src/a.ts","tags":["x","y"]},'.repeat(7000)}\n\nFinis`;
  turn.say(text);
  turn.end();
  const reply = phone.locator(".reply > .prose");
  await untilDrawn(reply);
  const hint = await reply.locator(".hint").textContent();
  expect(withoutSpace((await reply.textContent()).replace(hint, ""))).toBe(withoutSpace(text));
  expect(await mostAtOnce()).toBeLessThan(text.length / 4);
  expect(await copied(button(phone, "Copy reply"))).toBe(text);
});

test("a long fence stays one block, and its Copy gives all of it", async ({ phone, openTurn }) => {
  const { turn } = await openTurn();
  const text = textOfShape("a huge fence", 120_000);
  turn.say(text);
  turn.end();
  await untilDrawn(phone.locator(".reply > .prose"));
  expect(await copied(button(phone, "Copy"))).toBe(text.split(/\n?```(?:js\n)?/)[1]);
});

test("the owner's long message and a long command are drawn over many frames, to their ends", async ({
  phone,
  relay,
  puppet,
  openTurn,
}) => {
  const { id, turn } = await openTurn();
  turn.end();
  await relay.untilState(id, "idle");
  const mostAtOnce = await watchGrowth(phone);
  const text = textOfShape("words", 400_000);
  await relay.send(id, text);
  await expect.poll(() => phone.locator(".bubble").last().textContent()).toBe(text);
  expect(await mostAtOnce()).toBeLessThan(text.length / 4);
  const end = phone.locator(".bubble .text-part").last();
  expect(await end.boundingBox(), "what is cut off costs no layout").toBeNull();
  await button(phone, "Show all").click();
  await expect(end).toBeVisible();

  const command = `echo ${"a/b.c ".repeat(15_000)}Finis`;
  void (await puppet.nextTurn()).askToRun(command);
  await button(phone, "Next").click();
  await expect(card(phone).locator("pre")).toContainText("Finis");
  expect(await card(phone).locator(".text-part").count()).toBeGreaterThan(1);
});

test("a long reply's reference links reach the addresses at its end, streamed and after a reload", async ({
  phone,
  openTurn,
}) => {
  const { turn } = await openTurn();
  turn.say(
    `See [the spec][Spec].\n\n| Source |\n|-|\n| [guide] |\n\n${"Some plain words. ".repeat(2000)}Finis`,
  );
  await untilDrawn(phone.locator(".reply > .prose"));
  turn.say("\n\n[spec]: https://example.test/spec\n[guide]: https://example.test/guide");
  turn.end();
  const link = (name: string) => phone.getByRole("link", { name, exact: true });
  await expect(link("the spec")).toHaveAttribute("href", "https://example.test/spec");
  await expect(link("guide")).toHaveAttribute("href", "https://example.test/guide");
  await phone.reload();
  await expect(link("the spec")).toBeVisible();
});
