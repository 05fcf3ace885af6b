// A walk through every screen and sheet. A new one gets a stop here.
import type { Locator, Page } from "@playwright/test";
import {
  testWithServiceWorker as base,
  button,
  chip,
  chooseInNew,
  composer,
  expect,
  sendMessage,
} from "../rigs/browser.ts";
import type { Link } from "../rigs/link.ts";
import { offerSubscriptions } from "../rigs/notifications.ts";
import { startPushService } from "../rigs/push-service.ts";
import { startRelay, type TestRelay } from "../rigs/relay.ts";
import { PNG } from "../workspace/rig.ts";
import { inTerminals } from "./in-terminals.ts";
import { running } from "./running.ts";
import { createSampleData, type SampleData } from "./sample-data.ts";
import { shipping } from "./shipping.ts";
import { asCoder } from "./shop.ts";
import { starting } from "./starting.ts";

/** Called at each stop, once it is drawn. */
export type OnStop = (name: string) => Promise<void>;

export type Guide = ReturnType<typeof createGuide>;

interface Fixtures {
  pushService: ReturnType<typeof startPushService>;
  tour(onStop: OnStop): Promise<void>;
}

export const test = base.extend<Fixtures>({
  wholeBrowser: true,
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  pushService: async ({}, use) => {
    const service = startPushService();
    await use(service);
    service.stop();
  },

  relayOptions: async ({ puppet, pushService }, use) => {
    const teamwork = { coalesceSeconds: 0 };
    await use({ config: { ...pushService.config, name: "laptop", providers: asCoder(puppet), teamwork } });
  },

  tour: async ({ phone, link, relay, puppet, pushService }, use) => {
    await offerSubscriptions(phone, [pushService.subscribe()]);
    await phone.reload();
    await use(async (onStop) => {
      const guide = createGuide(phone, onStop);
      await firstRun(guide);
      await using peer = await startRelay({ config: { name: "build-box" } });
      const samples = await createSampleData(relay, puppet, peer);
      for (const part of [lists, transcripts, menu, files, settings, relays]) await part(guide, samples);
      await worktrees(guide);
      await offline(guide, samples, link);
      await starting(guide, relay, puppet);
      await shipping(guide, relay);
      await running(guide, relay);
      await inTerminals(guide, relay);
      await machines(guide, relay, peer);
      await signOut(guide);
    });
  },
});

function createGuide(page: Page, onStop: OnStop) {
  const text = (words: string): Locator => page.getByText(words).filter({ visible: true }).first();
  const press = (name: string): Promise<void> => page.getByRole("button", { name }).first().click();

  async function stop(name: string, words: string): Promise<void> {
    await expect(text(words), `${name} is drawn`).toBeVisible();
    await expect(page.locator(".waiting")).toHaveCount(0);
    await onStop(name);
  }

  /** As Back and Forward do it, which is much quicker than loading the app again. */
  async function go(path: string): Promise<void> {
    await page.evaluate((address) => {
      history.pushState(null, "", address);
      dispatchEvent(new PopStateEvent("popstate"));
    }, path);
  }

  async function screen(name: string, path: string, words: string): Promise<void> {
    await go(path);
    await stop(name, words);
  }

  async function sheet(name: string, opener: string, words: string): Promise<void> {
    await press(opener);
    await expect(page.getByRole("dialog").getByText(words).first(), `${name} is drawn`).toBeVisible();
    await stop(name, words);
    await page.keyboard.press("Escape");
    await expect(page.getByRole("dialog")).toBeHidden();
  }

  return { page, text, press, stop, go, screen, sheet };
}

async function firstRun({ screen }: Guide): Promise<void> {
  await screen("Empty Home", "/", "No conversations yet");
  await screen("Empty Inbox", "/inbox", "Answers are kept here");
  await screen("Empty Archived", "/archived", "Nothing is archived");
  await screen("Empty Search", "/search", "Search every conversation");
  await screen("Previews off", "/settings/previews", "Allow previews");
  await screen("Not found", "/nowhere", "There is nothing at this address");
  await screen("Pairing link", "/pair", "This link pairs two relays");
}

async function lists({ page, text, press, stop, screen, sheet }: Guide): Promise<void> {
  await screen("Home", "/", "Which database");
  await page.getByRole("link", { name: "Archived" }).scrollIntoViewIfNeeded();
  await stop("Home's conversations", "Parser review");
  await page.getByRole("button", { name: "Actions" }).last().click();
  await stop("A row's menu", "Move to group");
  await press("Close");
  await press("Filter");
  await page.getByLabel("State").selectOption("waiting");
  await stop("Filter", "Only unread");
  await press("Done");
  await page.getByRole("link", { name: "Archived" }).scrollIntoViewIfNeeded();
  await stop("Filtered Home", "Waiting for you");
  await press("Remove the filter");

  await screen("Inbox", "/inbox", "Roll back?");
  await text("Answered by").scrollIntoViewIfNeeded();
  await stop("Inbox's history", "Answered by");
  await screen("Search", "/search?q=release", "Messages");
  await screen("Archived", "/archived", "Winter sale");

  await screen("New", "/new", "What shall we do");
  await sheet("Agents", "Agent:", "more agents");
  await sheet("Models", "Model:", "Or name one");
  await sheet("Projects", "Project:", "Clone a repository");
  await chip(page, "Project").click();
  await sheet("Folders", "Browse", "Use this folder");
  await chooseInNew(page, { agent: "Harness" });
  await sheet("New, guarded", "Options:", "navigator");
  await chooseInNew(page, { agent: "Claude Cloud" });
  await sheet("New, in the cloud", "Project:", "Done");
  await screen("A share that was not kept", "/share?lost=1", "Nothing is waiting");
  await screen("Continue", "/continue", "Continue from your desk");
}

async function transcripts(guide: Guide, samples: SampleData): Promise<void> {
  const { page, text, stop, screen, sheet } = guide;
  await screen("Approval", `/c/${samples.basket.id}`, "whole cents");
  for (const fold of ["Read 1 file, edited 1", "Edit src/basket.ts", "bun test"]) await text(fold).click();
  await stop("Tool calls", "14 pass");
  await button(page, "More").click();
  await stop("More on an approval", "The rule to keep");
  await button(page, "More").click();
  await screen("Plan", `/c/${samples.plan.id}`, "Plan gift cards");
  await screen("Form", `/c/${samples.form.id}`, "started elsewhere");
  await text("Where to?").scrollIntoViewIfNeeded();
  await stop("Form's fields", "Above 1023");
  await screen("Signed out", `/c/${samples.failed.id}`, "not signed in");
  await screen("Events and an ask", `/c/${samples.lead.id}`, "Finished:");
  await screen("An agent's prompt", `/c/${samples.lead.helperId}`, "both mended");
  await screen("Empty conversation", `/c/${samples.guarded.id}`, "What should Harness do?");

  await screen("Notices and a preview", `/c/${samples.covers.id}`, "with no sign-in");
  await button(page, "Show all").scrollIntoViewIfNeeded();
  await stop("A long prompt", "Show all");
  await text("Covers are never cropped").scrollIntoViewIfNeeded();
  await stop("Markdown", "The widest that fits");
  await sheet("To-dos", "1 of 3 done", "Measure the pages");
  await sheet("Mode", "Mode:", "Autopilot");
  await sheet("Preview's QR code", "QR code", "Bookshop");
  await composer(page).pressSequentially("/");
  await stop("Completions", "/compact");
  await composer(page).fill("Use this one");
  const picture = { name: "cover.png", mimeType: "image/png", buffer: PNG };
  await page.locator("[type=file]").first().setInputFiles(picture);
  await stop("Attachment", "cover.png");
  const isHandheld = await page.evaluate(() => matchMedia("(pointer: coarse)").matches);
  if (isHandheld) await sheet("Attach", "Attach", "Take a photo");

  await screen("Question", `/c/${samples.stock.id}`, "Which database");
  await button(page, "SQLite").click();
  await stop("Answer received", "Answer received");
  await screen("A decided plan and a turn's line", `/c/${samples.decided.id}`, "Review");
}

async function menu({ page, go, stop, sheet }: Guide, samples: SampleData): Promise<void> {
  async function entry(name: string, words: string): Promise<void> {
    await button(page, "Menu").click();
    await sheet(`Menu: ${name}`, name, words);
  }

  await go(`/c/${samples.covers.id}`);
  await sheet("Menu", "Menu", "Rename");
  await entry("Previews", "Port or folder");
  await entry("Continue in a terminal", "terminal");
  await entry("Standing approvals", "make covers");
  await entry("Fork", "knows all of this one");
  await entry("Continue with another agent", "shortened account");
  await entry("Rename", "Save");
  await entry("Export as Markdown", "Download");
  await entry("Move to group", "Releases");
  await entry("Delete", "gone for good");
  await go(`/c/${samples.failed.id}`);
  await button(page.locator(".transcript"), "Actions").click();
  await stop("A message's actions", "Try another way");
  await sheet("Undo", "Undo to here", "forgets this message");
  await go(`/c/${samples.lead.id}`);
  await entry("Watches and schedules", "Check the build");
  await go(`/c/${samples.guarded.id}`);
  await entry("Guarded", "navigator");
}

async function files(
  { screen, sheet, page, text, press, stop }: Guide,
  { basket }: SampleData,
): Promise<void> {
  await screen("Changes", `/c/${basket.id}/changes`, "keeps every cent");
  await sheet("Comment on a line", "let cents", "Add to review");
  await press("Last turn");
  await stop("A turn's changes", "Some baskets are a cent off");
  await text("let cents").click();
  await page.getByRole("textbox", { name: "Comment" }).fill("Round once, at the end.");
  await press("Add to review");
  await stop("A comment at its line", "Send review");
  await sheet("The review", "1 comment", "Your review");
  await press("1 comment");
  await press("Remove");
  await press("Branch");
  await stop("The branch's changes", "commit");
  await screen("File", `/c/${basket.id}/file?path=src/basket.ts&line=4`, "Download");
  await screen("Files", `/c/${basket.id}/files`, "src");
  await screen("Found in files", `/c/${basket.id}/files?q=basket`, "import");
}

async function settings({ text, press, stop, screen, sheet }: Guide): Promise<void> {
  await screen("Settings", "/settings", "on laptop");
  await screen("Agent versions", "/settings/versions", "Up to date");
  await screen("Providers", "/settings/providers", "Give agents Beckon's tools");
  await sheet("A provider's key", "Model and key for Harness", "API key");
  await screen("Notifications", "/settings/notifications", "Notifications are off");
  await press("Turn on notifications");
  await stop("Notifications on", "Send a test");
  await screen("Devices", "/settings/devices", "Owner token");
  await sheet("Rename a device", "Rename Chrome on Linux", "The Inbox shows it");
  await sheet("Revoke a token", "Revoke Test script", "stops working at once");
  await sheet("Add a device", "Add a device", "It works once");
  await screen("Projects", "/settings/projects", "2 rules");
  await text("2 rules").click();
  await stop("A project", "It needs Claude or Codex");
  await sheet("A rule", "npm publish", "Pattern");
  await screen("Schedules", "/settings/schedules", "Check the build");
  await text("Check the build").click();
  await stop("A schedule", "Run now");
  await screen("New schedule", "/schedules/new", "Next");
  await screen("Standing approvals", "/settings/approvals", "make covers");
  await screen("Previews", "/settings/previews", "QR code");
  await screen("Tools", "/settings/tools", "Shipped tools");
  await text("gitCommit").click();
  await stop("A tool", "gitCommit");
  await press("Calls");
  await stop("Calls", "No calls yet");
  await screen("Usage", "/settings/usage", "$1.42");
  await screen("Storage", "/settings/storage", "Everything else");
  await screen("General", "/settings/general", "How long cards wait");
}

async function worktrees({ screen, sheet }: Guide): Promise<void> {
  await screen("Worktrees", "/settings/worktrees", "1 uncommitted file");
  await sheet("Remove a worktree", "Remove winter-sale", "You will lose");
}

async function relays({ press, stop, screen, sheet }: Guide): Promise<void> {
  await screen("Relays", "/settings/relays", "Online");
  await press("build-box");
  await stop("A peer", "What your agents may do there");
  await sheet("Unpair", "Unpair", "Its keys stop working");
  await press("Make a pairing link");
  await stop("Make a pairing link", "Make link");
  await sheet("A pairing link", "Make link", "It works once");
  await sheet("Paste a pairing link", "Paste a pairing link", "Link from the other relay");
}

async function machines(
  { page, go, press, stop, screen, sheet }: Guide,
  relay: TestRelay,
  peer: TestRelay,
): Promise<void> {
  const { url } = await peer.api("POST /api/peers/links", { body: { level: "full", devices: true } });
  await relay.api("POST /api/peers", { body: { link: url, level: "read", devices: true } });
  await screen("Relays with a grant", "/settings/relays", "Your devices control it");
  await sheet("A peer with a grant", "build-box", "They can read, approve and run anything here");
  await go("/new");
  await press("Machine: laptop");
  await stop("New's machines", "build-box");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  await peer.kill();
  await screen("Inbox with a machine asleep", "/inbox", "is asleep or out of reach");
}

async function offline({ page, text, go, stop }: Guide, { basket }: SampleData, link: Link): Promise<void> {
  await go(`/c/${basket.id}`);
  await expect(text("whole cents")).toBeVisible();
  link.cut();
  await button(page, "Allow").click();
  await sendMessage(page, "Then open a pull request", "Steer");
  await stop("Offline", "Offline · 2 waiting to send");
  link.restore();
  await page.evaluate(() => dispatchEvent(new Event("online")));
  await expect(text("waiting to send")).toBeHidden();
}

async function signOut({ page, go, press, stop }: Guide): Promise<void> {
  await go("/settings/devices");
  await press("Sign out");
  await stop("Sign out", "Sign out of this device?");
  await press("Sign out and clear");
  await page.getByRole("textbox", { name: "Code" }).fill("WRONG");
  await press("Sign in");
  await expect(page.getByRole("alert")).toBeVisible();
  await stop("Sign in", "Sign in to Beckon");
}
