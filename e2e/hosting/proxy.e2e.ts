import { button, card, expect, testWithServiceWorker as test, untilInstalled } from "../rigs/browser.ts";
import { startNginx } from "./nginx.ts";

test("behind nginx with TLS, the link from setup installs the app, and a question is answered", async ({
  page,
  context,
  relay,
}) => {
  const nginx = await startNginx(relay.root, [{ target: relay.url }]);
  try {
    const flags = ["--via", "proxy", "--url", nginx.origins[0], "--yes"];
    const { stdout } = await relay.spawn(["setup", ...flags], { NODE_EXTRA_CA_CERTS: nginx.cert }).done;
    await page.goto(/https:\S+signin#\S+/.exec(stdout)[0]);
    await expect(page.getByText("Nothing needs you")).toBeVisible();
    await untilInstalled(page);
    expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true }]);

    const asking = relay.run("ask", "Ship it?", "--choice", "Ship", "--choice", "Wait");
    await button(card(page, "Ship it?"), "Ship").click();
    expect((await asking).stdout.trim()).toBe("Ship");
  } finally {
    await nginx[Symbol.asyncDispose]();
  }
});
