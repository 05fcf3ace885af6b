// Reads an ACP agent's histories: `session/list` lists them, and `session/load` replays one.
import { client, type SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { History } from "../../../../shared/features/handover.ts";
import type { Entry } from "../archive.ts";
import type { DriverOptions } from "../driver.ts";
import { connect } from "./connection.ts";
import type { Setup } from "./dialect.ts";
import { greet, OPEN_LIMIT_MS } from "./session.ts";
import { createToolCallJoiner } from "./tool-calls.ts";
import { eventsOf, textOf } from "./updates.ts";

const MOST_HISTORIES = 200;
const MOST_PAGES = 20;
/** Some agents go on replaying after they have answered, and nothing marks the end. */
const REPLAY_QUIET_MS = 400;

const optional = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const pageSchema = z.object({
  sessions: z.array(
    z.object({ sessionId: z.string(), cwd: z.string(), title: optional, updatedAt: optional }),
  ),
  nextCursor: optional,
});

export async function listHistories(
  setup: Setup,
  options: DriverOptions,
  everywhere: boolean,
): Promise<History[]> {
  const { launch, cwd } = options;
  const agent = connect(client({ name: "beckon" }), options, setup);
  const { agentCapabilities } = await greet(agent, setup);
  if (!agentCapabilities?.sessionCapabilities?.list) {
    throw new Error(`${launch.label} does not list its conversations. Start a new one here instead.`);
  }
  const histories: History[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES && histories.length < MOST_HISTORIES; pages++) {
    const params = { cwd: everywhere ? undefined : cwd, cursor };
    const page = await agent.call("session/list", params, pageSchema, OPEN_LIMIT_MS);
    histories.push(...page.sessions);
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return histories;
}

export async function readHistory(setup: Setup, options: DriverOptions, sessionId: string): Promise<Entry[]> {
  const { launch, cwd } = options;
  const updates: SessionUpdate[] = [];
  const listener = client({ name: "beckon" }).onNotification("session/update", ({ params }) => {
    if (params.sessionId === sessionId) updates.push(params.update);
  });
  const agent = connect(listener, options, setup);
  if (!(await greet(agent, setup)).agentCapabilities?.loadSession) {
    throw new Error(`${launch.label} cannot tell a conversation's history again.`);
  }
  const { method, params } = setup.readsBy ?? { method: "session/load", params: { mcpServers: [] } };
  const answer = await agent.call(
    method,
    { sessionId, cwd, ...params, _meta: setup.meta },
    z.unknown(),
    OPEN_LIMIT_MS,
  );
  if (setup.readsBy?.updatesIn) return entriesOf(setup.readsBy.updatesIn(answer));
  for (let heard = -1; heard < updates.length; await Bun.sleep(REPLAY_QUIET_MS)) heard = updates.length;
  return entriesOf(updates);
}

function entriesOf(updates: SessionUpdate[]): Entry[] {
  const join = createToolCallJoiner();
  const entries: Entry[] = [];
  const toolPlaces = new Map<string, number>();
  let lastMessageId: string | undefined;

  function addText(kind: "user" | "agent" | "thought", text: string, messageId: string | undefined): void {
    const last = entries.at(-1);
    // A replayed prompt arrives in parts, and a reply may arrive word by word.
    if (last?.kind === kind && messageId === lastMessageId) last.text += kind === "user" ? `\n${text}` : text;
    else entries.push({ kind, text });
    lastMessageId = messageId;
  }

  for (const update of updates) {
    if (update.sessionUpdate === "user_message_chunk") {
      addText("user", textOf(update.content), update.messageId ?? undefined);
      toolPlaces.clear();
    }
    for (const event of eventsOf(update, join)) {
      if (event.type === "text") addText(event.kind, event.text, event.messageId);
      if (event.type !== "tool") continue;
      const place = toolPlaces.get(event.id) ?? entries.length;
      toolPlaces.set(event.id, place);
      entries[place] = { kind: "tool", text: event.tool.title, tool: event.tool };
    }
  }
  return entries;
}
