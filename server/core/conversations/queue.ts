import type { TurnSettings } from "../../../shared/conversations/commands.ts";
import type { PromptStatus } from "../../../shared/conversations/items.ts";
import type { Origin } from "../../../shared/conversations/message.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import type { Attachment } from "../../../shared/features/files.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Transcript } from "./transcript.ts";

/** `steering`: handed to the worker, which has not yet said whether the agent took it. */
export type PromptState = PromptStatus | "steering";

export interface Prompt {
  id: string;
  conversationId: string;
  text: string;
  /** `first` is the relay's own continuation of the last turn, and goes ahead of what the owner has queued. */
  delivery: "first" | "queue" | "steer";
  settings: TurnSettings;
  /** The request whose outcome this prompt carries. */
  requestId?: string;
  files?: (Attachment & { path: string })[];
  origin?: Origin;
  /** The freest mode that its turn may run in, even if the conversation's mode has become freer since it was sent. */
  ceiling?: Mode;
  /** The owner wrote it while the queue was held, so the hold does not apply to it. */
  passesHold?: boolean;
  /** The owner cancelled it while the worker had it, and the worker has not yet confirmed. */
  withdrawn?: boolean;
}

export type Queue = ReturnType<typeof createQueue>;

interface PromptRow {
  id: string;
  conversation_id: string;
  state: PromptState;
  delivery: Prompt["delivery"];
  request_id: string | null;
  turn_id: string | null;
  details: string;
  text: string;
}

/** Each change of state writes a prompt's whole row again, so a longer text is kept only in the transcript. */
export const LONG_PROMPT_CHARACTERS = 100_000;
const PROMPTS = `SELECT id, conversation_id, state, delivery, request_id, turn_id, details,
  iif(text = '', coalesce((SELECT text FROM items WHERE id = prompts.id), ''), text) AS text FROM prompts`;
const QUEUED = "WHERE conversation_id = ?1 AND state = 'queued'";
const WAITING = `${PROMPTS} ${QUEUED}`;
const NOT_HELD = "details ->> '$.passesHold' OR (SELECT queue_hold IS NULL FROM conversations WHERE id = ?1)";
const IN_ORDER = "ORDER BY delivery != 'first', number";

/** Each conversation's prompts, first in, first out. */
export function createQueue(store: Store, transcript: Transcript) {
  function setState(prompt: Prompt, state: PromptState, turnId?: string): void {
    store.run(
      "UPDATE prompts SET state = ?, turn_id = coalesce(?, turn_id) WHERE id = ?",
      state,
      turnId,
      prompt.id,
    );
    if (state !== "steering") show(prompt, state);
  }

  function show(prompt: Prompt, status: PromptStatus): void {
    const { id, conversationId, text, delivery, files, origin, settings, ceiling, passesHold } = prompt;
    if (delivery === "first") return;
    const entersNow = status === "sent" || status === "steered";
    const attachments = files?.map(({ path: _, ...attachment }) => attachment);
    const steers = (status === "queued" && delivery === "steer") || undefined;
    transcript.put(
      conversationId,
      id,
      { kind: "user", text, status, attachments, origin, mode: settings.mode, ceiling, passesHold, steers },
      entersNow ? "last" : "in_place",
    );
  }

  return {
    /** The owner's prompts also show in the transcript. */
    add(prompt: Prompt): void {
      const { id, conversationId, delivery, requestId, text } = prompt;
      const isCopied = delivery === "first" || text.length <= LONG_PROMPT_CHARACTERS;
      store.run(
        `INSERT INTO prompts (id, conversation_id, state, delivery, request_id, details, text)
         VALUES (?, ?, 'queued', ?, ?, ?, ?)`,
        ...[id, conversationId, delivery, requestId, detailsOf(prompt), isCopied ? text : ""],
      );
      show(prompt, "queued");
    },
    /** Stores a change to a waiting prompt's settings or flags. */
    amend(prompt: Prompt): void {
      store.run("UPDATE prompts SET details = ? WHERE id = ?", detailsOf(prompt), prompt.id);
      show(prompt, "queued");
    },
    find(id: string): (Prompt & { state: PromptState; turnId?: string }) | undefined {
      const row = store.get<PromptRow>(`${PROMPTS} WHERE id = ?`, id);
      return row && { ...promptOf(row), state: row.state, turnId: row.turn_id ?? undefined };
    },
    /** In the order that they run. */
    waiting: (conversationId: string): Prompt[] =>
      store.all<PromptRow>(`${WAITING} ${IN_ORDER}`, conversationId).map(promptOf),
    /** The first waiting prompt that is not held. */
    next: (conversationId: string, delivery?: Prompt["delivery"]): Prompt | undefined =>
      store
        .all<PromptRow>(
          `${WAITING} AND delivery = coalesce(?2, delivery) AND (${NOT_HELD}) ${IN_ORDER} LIMIT 1`,
          conversationId,
          delivery,
        )
        .map(promptOf)[0],
    hasNext: (conversationId: string): boolean =>
      store.get(`SELECT 1 FROM prompts ${QUEUED} AND (${NOT_HELD})`, conversationId) !== undefined,
    count: (conversationId: string, state: PromptState): number =>
      store.one<{ count: number }>(
        "SELECT count(*) AS count FROM prompts WHERE conversation_id = ? AND state = ?",
        conversationId,
        state,
      ).count,
    inState: (conversationId: string, state: PromptState, turnId?: string): Prompt[] =>
      store
        .all<PromptRow>(
          `${PROMPTS} WHERE conversation_id = ? AND state = ? AND turn_id = coalesce(?, turn_id)`,
          conversationId,
          state,
          turnId,
        )
        .map(promptOf),
    /** Of the last prompt that the agent has taken, not counting a watch's events. Undefined if the owner wrote it. */
    lastOrigin: (conversationId: string): Origin | undefined =>
      store
        .all<PromptRow>(
          `${PROMPTS} WHERE conversation_id = ? AND state IN ('sent', 'steered') AND delivery != 'first'
           AND details ->> '$.origin.kind' IS NOT 'event' ORDER BY number DESC LIMIT 1`,
          conversationId,
        )
        .map(promptOf)[0]?.origin,
    setState,
    /** Returns a prompt to its position in the queue, where it waits for a turn of its own. */
    putBack(prompt: Prompt): void {
      store.run("UPDATE prompts SET delivery = 'queue' WHERE id = ? AND delivery = 'steer'", prompt.id);
      setState(prompt.delivery === "steer" ? { ...prompt, delivery: "queue" } : prompt, "queued");
    },
  };
}

function detailsOf({ settings, files, origin, ceiling, passesHold, withdrawn }: Prompt): string {
  return JSON.stringify({ settings, files, origin, ceiling, passesHold, withdrawn });
}

function promptOf(row: PromptRow): Prompt {
  return {
    id: row.id,
    conversationId: row.conversation_id,
    text: row.text,
    delivery: row.delivery,
    ...JSON.parse(row.details),
    requestId: row.request_id ?? undefined,
  };
}
