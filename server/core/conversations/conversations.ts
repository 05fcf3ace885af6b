// The boundary of conversations: the operations that others may call, and the hooks that they may register.
// No other file of this folder is imported from outside it, and only this folder writes its tables.
import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { Tool } from "../../../shared/agents/tool.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item, ItemContent, NoticeLevel, TurnEnd } from "../../../shared/conversations/items.ts";
import { log } from "../../platform/config/log.ts";
import { advance } from "./advance.ts";
import { settleRestored } from "./after-restore.ts";
import { deliverAnswers, raiseCard, withdrawCard } from "./answer-delivery.ts";
import type { Context, ConversationsOptions } from "./context.ts";
import { createConversationTable } from "./conversation-table.ts";
import { endHeadStart } from "./head-start.ts";
import { copyHistory, findInHistory, rewind, tellAgent } from "./history.ts";
import { createHooks, type Guard, type TurnHook } from "./hooks.ts";
import {
  attach,
  change,
  create,
  placeInWorktree,
  sendPolicy,
  setChanges,
  setLent,
  setPullRequest,
  setTerminal,
} from "./managing.ts";
import { createProviderFacts } from "./provider-facts.ts";
import { createQueries } from "./queries.ts";
import { createQueue } from "./queue.ts";
import { holdQueue } from "./queue-hold.ts";
import { conversationRoutes } from "./routes.ts";
import { purgeSearchIndex } from "./search/indexer.ts";
import { cancel, enqueue } from "./sending.ts";
import { createSilences } from "./silence.ts";
import { shutDown, stop } from "./stopping.ts";
import { folderOf, mustFind, summarize } from "./summary.ts";
import { createTranscript } from "./transcript.ts";
import { dismissWorker } from "./turn-end.ts";
import { createTurnTable } from "./turn-table.ts";
import { followWorkers } from "./worker-events.ts";

export type { Guard } from "./hooks.ts";
export type { ConversationRecord, TurnRecord } from "./queries.ts";

/** What a feature gets. */
export type Conversations = ReturnType<typeof operationsOn>;

const RETRY_MS = 1000;

/** Everything but `conversations` is for relay.ts alone. */
export function openConversations(options: ConversationsOptions) {
  const { store, events, alarms, cards, now } = options;
  const table = createConversationTable(store, now);
  const transcript = createTranscript(store, events, now);
  const turns = createTurnTable(store, now);
  const closing = new AbortController();
  const context: Context = {
    ...options,
    table,
    transcript,
    turns,
    queue: createQueue(store, transcript),
    providerFacts: createProviderFacts(store, now),
    silences: createSilences({ cards, turns, transcript, now }),
    hooks: createHooks(),
    hookRuns: new Map(),
    headStarts: new Map(),
    closing: closing.signal,
    changed(id, goesOn) {
      store.beforeCommit(`conversation-${id}`, () => {
        const row = table.find(id);
        if (row) events.announce({ type: "conversation", conversation: summarize(context, row) }, id);
      });
      const goOn = (): void => advanceOrRetry(id);
      store.afterCommit(
        goesOn === "after_other_requests" ? () => alarms.set(id, now(), goOn) : goOn,
        `advance-${id}`,
      );
    },
  };

  function advanceOrRetry(id: string): void {
    try {
      advance(context, id);
    } catch (error) {
      log("Could not go on with a conversation", error);
      alarms.set(id, now() + RETRY_MS, () => advanceOrRetry(id));
    }
  }

  followWorkers(context);
  deliverAnswers(context);
  const conversations = operationsOn(context);

  return {
    conversations,
    routes: conversationRoutes(context),
    /** The same tool. While a call of it runs, its turn does not count as silent. */
    excusingSilence: (tool: Tool): Tool => context.silences.excusing(tool),
    /** Goes on where an earlier relay stopped. Call it once every feature has registered its hooks. */
    recover(): void {
      for (const id of table.active()) {
        endHeadStart(context, id);
        advanceOrRetry(id);
      }
    },
    /** Aborts the hooks that are running, which the next relay runs again. With `endAgents`, also ends every turn. */
    close(endAgents: boolean): void {
      const ending = endAgents
        ? conversations.read.active().filter(({ attached, terminal }) => !attached && !terminal)
        : [];
      store.commit(() => {
        for (const { id } of ending) shutDown(context, id, "The relay and its agents were stopped.");
        for (const id of context.headStarts.keys()) endHeadStart(context, id);
      });
      closing.abort();
    },
  };
}

function operationsOn(context: Context) {
  const { store, table, transcript, hooks } = context;

  /** An operation joins the caller's transaction, or is one of its own. */
  function operation<Args extends unknown[], Result>(run: (context: Context, ...args: Args) => Result) {
    return (...args: Args): Result => store.commit(() => run(context, ...args));
  }

  return {
    find(id: string): Conversation | undefined {
      const row = table.find(id);
      return row && summarize(context, row);
    },
    /** Throws a Refusal if there is no such conversation. */
    get: (id: string): Conversation => summarize(context, mustFind(context, id)),
    /** Throws a Refusal unless an undo or a fork can go back to this item. */
    findInHistory: (id: string, itemId: string): Item => findInHistory(context, id, itemId),
    /** Its `cwd`. Throws a Refusal if that is in a worktree that is not there now. */
    folderOf: (id: string): string => folderOf(mustFind(context, id)),
    read: createQueries(context),

    create: operation(create),
    attach: operation(attach),
    placeInWorktree: operation(placeInWorktree),
    change: operation(change),
    send: operation(enqueue),
    cancel: operation(cancel),
    stop: operation(stop),
    holdQueue: operation(holdQueue),
    /** Between turns only. The next message starts it again. */
    endAgent: operation(dismissWorker),
    setLent: operation(setLent),
    setTerminal: operation(setTerminal),
    setPullRequest: operation(setPullRequest),
    setChanges: operation(setChanges),
    sendPolicy: operation(sendPolicy),
    rewind: operation(rewind),
    copyHistory: operation(copyHistory),
    tellAgent: operation(tellAgent),
    raiseCard: operation(raiseCard),
    withdrawCard: operation(withdrawCard),
    settleRestored: operation(settleRestored),
    /** Adds an item at the end of a transcript. One with the same id moves there. */
    addItem: (id: string, content: ItemContent, itemId: string = crypto.randomUUID()): void =>
      store.commit(() => transcript.put(id, itemId, content, "last")),
    /** Adds an item, or replaces the one with this id where it stands. */
    putItem: (id: string, itemId: string, content: ItemContent): void =>
      store.commit(() => transcript.put(id, itemId, content)),
    notice: (id: string, level: NoticeLevel, text: string): void =>
      void store.commit(() => transcript.notice(id, level, text)),
    /** Adds to the line that ends a turn. */
    setTurnChanges: (id: string, turnId: string, changes: TurnEnd["changes"]): void =>
      store.commit(() => transcript.amendTurnEnd(id, turnId, { changes })),
    /** Call it when the answer of a `keepsWorker` or `servers` hook may have changed. */
    reconsider: (id: string): void => store.commit(() => context.changed(id)),
    noteModels: (provider: string, models: AgentFacts["models"]): void =>
      void store.commit(() => context.providerFacts.note(provider, { models })),
    purgeSearchIndex: (): void => purgeSearchIndex(store),

    on: {
      /** The message stays queued, and can be cancelled, until these are done. If one throws, the turn fails. */
      beforeTurn: (hook: TurnHook): void => void hooks.beforeTurn.push(hook),
      /**
       * These run while the agent starts, which gets a turn's message or a steer only once they are done. If one throws,
       * the turn goes on. A turn that the agent began by itself does not wait for them.
       */
      beforePrompt: (hook: TurnHook): void => void hooks.beforePrompt.push(hook),
      /** However the turn ended. The next message waits until these are done, so each must limit its own time. */
      afterTurn: (hook: TurnHook): void => void hooks.afterTurn.push(hook),
      /** Its `cwd` is a real path by now. A listener refuses the conversation by throwing. */
      created: hooks.created.add,
      /** Its agent has entered or left a worktree of its own, or it was given another folder between turns. */
      moved: hooks.moved.add,
      archived: hooks.archived.add,
      /** By the owner, or by a new message. */
      unarchived: hooks.unarchived.add,
      deleted: hooks.deleted.add,
      /** The running turn already has the mode that now holds for it. */
      modeChanged: hooks.modeChanged.add,
      ownerMessage: hooks.ownerMessage.add,
      /** Turns the uploads that a message names into files. */
      attach: hooks.attach.add,
      /** Gives a fork an attachment of its own. */
      copyAttachment: hooks.copyAttachment.add,
      /** The agent has been given the result of this call of one of Beckon's tools. */
      callDelivered: hooks.callDelivered.add,
      /** One or all of its agent's tasks may have ended. */
      taskEnded: hooks.taskEnded.add,
      /** Return true to keep an idle worker, and the processes that its agent started. */
      keepsWorker: hooks.keepsWorker.add,
      /** Return what it serves now, as in `Conversation`. This runs for every summary, so answer from memory. */
      servers: hooks.servers.add,
    },
    setGuard(guard: Guard): void {
      hooks.guard = guard;
    },
    /** The loop that such a conversation would run, or undefined if it would not be guarded. */
    loopFor: (wanted: Parameters<Guard["loopFor"]>[0]): string | undefined => hooks.guard.loopFor(wanted),
  };
}
