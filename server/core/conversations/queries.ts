// What features and the live socket may read of conversations, beyond a conversation itself. Nothing here writes.
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { ProviderUsage } from "../../../shared/agents/providers.ts";
import type { Conversation, TurnOutcome } from "../../../shared/conversations/conversations.ts";
import type { ItemPage } from "../../../shared/conversations/items.ts";
import type { ConversationPage } from "../../../shared/conversations/listing.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Context } from "./context.ts";
import type { ConversationRow } from "./conversation-table.ts";
import { listForHome } from "./listing.ts";
import type { PromptState } from "./queue.ts";
import type { Silence } from "./silence.ts";
import { isAboutToWork, providerLabel, summarize } from "./summary.ts";

/** What is cheap to read of many conversations, and what the API does not show. */
export interface ConversationRecord {
  id: string;
  title: string;
  cwd: string;
  /** Where its agent was started, if that has since entered a worktree of its own. */
  movedFrom?: string;
  archived: boolean;
  activityAt: number;
  /** The conversation whose agent started it, after its relay's id and a slash if that is a peer. */
  creator?: string;
  /** The agent's own id for its history. */
  sessionId?: string;
}

export interface TurnRecord {
  id: string;
  conversationId: string;
  startedAt: number;
  endedAt?: number;
  /** Up to ten seconds behind. */
  lastOutputAt?: number;
  /** Undefined while it runs. */
  outcome?: TurnOutcome;
  /** Its last reply, or why it did not finish. */
  closingText: string;
}

const FIRST_PAGE = 50;
const OPENING_BYTES = 1_000_000;

/** It reaches back to the oldest waiting prompt, so that the owner can still cancel that in a long turn. */
export function openingPage({ queue, transcript }: Context, id: string): ItemPage {
  const sinceWaiting = queue.waiting(id).map((prompt) => transcript.countFrom(id, prompt.id));
  const limit = Math.min(Math.max(FIRST_PAGE, ...sinceWaiting), limits.itemsPerPage);
  return transcript.page(id, limit, { maxBytes: OPENING_BYTES });
}

export function createQueries(context: Context) {
  const { table, turns, queue, transcript, providerFacts } = context;

  return {
    firstPage: (): ConversationPage => listForHome(context, FIRST_PAGE),
    /** What a device needs to open a conversation. */
    opening(id: string): (ItemPage & { facts: AgentFacts }) | undefined {
      const row = table.find(id);
      if (!row) return undefined;
      const { models, efforts, seesPictures } = providerFacts.of(row.provider);
      return {
        ...openingPage(context, id),
        facts: { models, efforts, seesPictures, ...table.facts(id) },
      };
    },
    /** Those that have a worker, a turn, a waiting message or an answer on its way. */
    active: (): Conversation[] =>
      table
        .active()
        .flatMap((id) => table.find(id) ?? [])
        .map((row) => summarize(context, row)),
    /** Archived ones too, latest activity first. */
    records: (
      filter: { id?: string; creator?: string; project?: string; lent?: 1; session_id?: string } = {},
    ): ConversationRecord[] => table.where(filter).map(recordOf),
    /** Those that work in this folder or below it, or whose agent was started there. */
    recordsUnder: (folder: string): ConversationRecord[] => table.under(folder).map(recordOf),
    /** The unarchived ones of a project that have `changes`. */
    recordsWithChanges: (project: string): ConversationRecord[] => table.withChanges(project).map(recordOf),
    /** Whether the hooks after a turn are still running. */
    isFinishing: (id: string): boolean => turns.finishing(id) !== undefined,
    /** Whether a turn is running or about to, even if it waits for a card. */
    isBusy(id: string): boolean {
      const row = table.find(id);
      if (row?.terminal) return ["working", "waiting"].includes(summarize(context, row).state);
      return row !== undefined && (turns.running(id) !== undefined || isAboutToWork(context, row));
    },
    isStopping: (id: string): boolean => Boolean(turns.running(id)?.stop_by),
    isGuarded: (id: string): boolean => table.find(id)?.guarded === 1,
    silence(id: string): Silence | undefined {
      const turn = turns.running(id);
      return turn && context.silences.read(turn);
    },
    turn(turnId: string): TurnRecord | undefined {
      const turn = turns.find(turnId);
      return (
        turn && {
          id: turn.id,
          conversationId: turn.conversation_id,
          startedAt: turn.started_at,
          endedAt: turn.ended_at ?? undefined,
          lastOutputAt: turn.last_output_at ?? undefined,
          outcome: turn.outcome ?? undefined,
          closingText: transcript.find(turn.conversation_id, turn.closing_item ?? "")?.text ?? "",
        }
      );
    },
    message: (id: string): { conversationId: string; state: PromptState; turnId?: string } | undefined =>
      queue.find(id),
    waitingMessages: queue.waiting,
    lastOrigin: queue.lastOrigin,
    item: transcript.find,
    page: transcript.page,
    allItems: transcript.all,
    itemsOfKinds: transcript.ofKinds,
    turnsFrom: transcript.turnsFrom,
    countMessages: transcript.countMessages,
    runningTasks: transcript.runningTasks,
    recentFolders: (): string[] => table.recentFolders(context.home.scratch),
    lastStartedIn(place: { project: string } | { cwd: string }): Conversation | undefined {
      const row = table.lastStartedIn(place);
      return row && summarize(context, row);
    },
    groups: table.groups,
    providerFacts: providerFacts.of,
    usage: (): ProviderUsage[] => providerFacts.usage((provider) => providerLabel(context, { provider })),
  };
}

function recordOf(row: ConversationRow): ConversationRecord {
  return {
    id: row.id,
    title: row.title,
    cwd: row.cwd,
    movedFrom: row.moved_from ?? undefined,
    archived: row.archived === 1,
    activityAt: row.activity_at,
    creator: row.creator ?? undefined,
    sessionId: row.session_id ?? undefined,
  };
}
