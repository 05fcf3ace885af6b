// Reads an ACP agent's histories: `session/list` lists them, and `session/load` replays one.
import { client, type SessionUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { History } from "../../../../shared/features/handover.ts";
import type { HistoryEntry } from "../archive.ts";
import type { DriverOptions } from "../driver.ts";
import { connect } from "./connection.ts";
import type { Setup } from "./dialect.ts";
import { initialize, OPEN_TIMEOUT_MS } from "./session.ts";
import { createToolCallJoiner } from "./tool-calls.ts";
import { eventsOf, textOf } from "./updates.ts";

const MAX_HISTORIES = 200;
const MAX_PAGES = 20;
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
  const { agentCapabilities } = await initialize(agent, setup);
  if (!agentCapabilities?.sessionCapabilities?.list) {
    throw new Error(`${launch.label} does not list its conversations. Start a new one here instead.`);
  }
  const histories: History[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES && histories.length < MAX_HISTORIES; pages++) {
    const params = { cwd: everywhere ? undefined : cwd, cursor };
    const page = await agent.call("session/list", params, pageSchema, OPEN_TIMEOUT_MS);
    histories.push(...page.sessions);
    cursor = page.nextCursor;
    if (!cursor) break;
  }
  return histories;
}

export async function readHistory(
  setup: Setup,
  options: DriverOptions,
  sessionId: string,
): Promise<HistoryEntry[]> {
  const { launch, cwd } = options;
  const updates: SessionUpdate[] = [];
  const listener = client({ name: "beckon" }).onNotification("session/update", ({ params }) => {
    if (params.sessionId === sessionId) updates.push(params.update);
  });
  const agent = connect(listener, options, setup);
  if (!(await initialize(agent, setup)).agentCapabilities?.loadSession) {
    throw new Error(`${launch.label} cannot tell a conversation's history again.`);
  }
  const { method, params } = setup.readsBy ?? { method: "session/load", params: { mcpServers: [] } };
  const answer = await agent.call(
    method,
    { sessionId, cwd, ...params, _meta: setup.meta },
    z.unknown(),
    OPEN_TIMEOUT_MS,
  );
  if (setup.readsBy?.updatesIn) return entriesOf(setup.readsBy.updatesIn(answer));
  for (let count = -1; count < updates.length; await Bun.sleep(REPLAY_QUIET_MS)) count = updates.length;
  return entriesOf(updates);
}

function entriesOf(updates: SessionUpdate[]): HistoryEntry[] {
  const join = createToolCallJoiner();
  const entries: HistoryEntry[] = [];
  const toolIndexes = new Map<string, number>();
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
      toolIndexes.clear();
    }
    for (const event of eventsOf(update, join)) {
      if (event.type === "text") addText(event.kind, event.text, event.messageId);
      if (event.type !== "tool") continue;
      const index = toolIndexes.get(event.id) ?? entries.length;
      toolIndexes.set(event.id, index);
      entries[index] = { kind: "tool", text: event.tool.title, tool: event.tool };
    }
  }
  return entries;
}
