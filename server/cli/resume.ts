import { realpathSync } from "node:fs";
import { parseArgs } from "node:util";
import type { Conversation } from "../../shared/conversations/conversations.ts";
import { Refusal } from "../../shared/http/errors.ts";
import { oneLine } from "../../shared/text/clip.ts";
import { terminalLaunch } from "../agents/providers/launch.ts";
import { createProviders } from "../agents/providers/providers.ts";
import { openConfig } from "../platform/config/config-file.ts";
import { type Home, openHome } from "../platform/config/home.ts";
import { callRelay, RelayNotRunning } from "./control.ts";

const SUGGESTED = 10;
const SHORT_ID = 8;

export async function run(args: string[]): Promise<void> {
  const split = args.includes("--") ? args.indexOf("--") : args.length;
  const wanted = parseArgs({ args: args.slice(0, split), allowPositionals: true }).positionals.join(" ");
  const home = openHome();
  const conversation = choose(await listConversations(home), wanted);
  const params = { id: conversation.id };

  const { sessionId } = await callRelay(home, "POST /api/conversations/:id/loan", {
    params,
    body: { pid: process.pid },
  });
  try {
    process.exitCode = await openTerminal(home, conversation, sessionId, args.slice(split + 1));
  } finally {
    await giveBack(home, conversation.id);
  }
}

async function openTerminal(
  home: Home,
  conversation: Conversation,
  sessionId: string,
  extra: string[],
): Promise<number> {
  const { id, provider, cwd, title } = conversation;
  const providers = createProviders({ home, config: openConfig(home.config), onChange: () => undefined });
  const { command, env } = terminalLaunch(providers.launch(provider), sessionId);
  console.error(`Opening “${oneLine(title, 80)}”. Quit the agent to give it back to Beckon.`);
  const child = Bun.spawn([...command, ...extra], { cwd, env, stdio: ["inherit", "inherit", "inherit"] });
  // The terminal sends Ctrl-C to the agent too, and the agent decides whether to quit.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  try {
    await callRelay(home, "PATCH /api/conversations/:id/loan", { params: { id }, body: { pid: child.pid } });
  } catch (error) {
    // If the app has just taken the conversation back, the relay may write to its history again, so the
    // terminal program must end.
    const isLost =
      error instanceof Refusal && error.code !== "invalid_input" && !(error instanceof RelayNotRunning);
    if (isLost) child.kill();
    await child.exited;
    if (isLost) throw error;
  }
  return child.exited;
}

async function giveBack(home: Home, id: string): Promise<void> {
  try {
    await callRelay(home, "DELETE /api/conversations/:id/loan", { params: { id } });
    console.error("The conversation is back in Beckon.");
  } catch (error) {
    if (!(error instanceof RelayNotRunning)) throw error;
    console.error("The relay is not running. It takes the conversation back when it starts.");
  }
}

async function listConversations(home: Home): Promise<Conversation[]> {
  const all: Conversation[] = [];
  let cursor: string | undefined;
  do {
    const page = await callRelay(home, "GET /api/conversations", { query: { limit: 200, cursor } });
    all.push(...page.conversations);
    cursor = page.nextCursor;
  } while (cursor);
  return all.filter(({ attached }) => !attached);
}

/** Finds a conversation by id or title. If `wanted` is empty, takes the latest one in the current folder. */
function choose(all: Conversation[], wanted: string): Conversation {
  const here = realpathSync(process.cwd());
  const byId = all.filter(({ id }) => id.startsWith(wanted) && wanted.length >= SHORT_ID);
  const byTitle = all.filter(({ title }) => title.toLowerCase().includes(wanted.toLowerCase()));
  const named = byId.length > 0 ? byId : byTitle;
  const matches = wanted === "" ? all.filter(({ cwd }) => cwd === here).slice(0, 1) : named;
  const [only, another] = matches;
  if (only && !another) return only;

  if (all.length === 0)
    throw new Refusal("not_found", "There are no conversations yet. Start one in the app.");
  const none = wanted === "" ? `No conversation works in ${here}.` : `No conversation matches "${wanted}".`;
  const problem = another ? `Several conversations match "${wanted}".` : none;
  const lines = (another ? matches : all)
    .slice(0, SUGGESTED)
    .map(
      ({ id, title, providerLabel }) =>
        `  beckon resume ${id.slice(0, SHORT_ID)}   ${oneLine(title, 60)} (${providerLabel})`,
    );
  throw new Refusal("invalid_input", [`${problem} Choose one:`, ...lines].join("\n"));
}
