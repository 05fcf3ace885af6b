import type { AgentFacts } from "../../../shared/agents/agent.ts";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { ItemPage } from "../../../shared/conversations/items.ts";
import type { ConversationPage } from "../../../shared/conversations/listing.ts";
import { limits } from "../../../shared/http/limits.ts";
import { log } from "../../platform/config/log.ts";
import { advance } from "./advance.ts";
import { createCardHost, receiveCard, withdraw } from "./card-host.ts";
import { ATTACHED, createConversationTable } from "./conversation-table.ts";
import { firstPage, listingRoutes } from "./listing.ts";
import { attach } from "./managing.ts";
import type { Needs, Parts } from "./parts.ts";
import { createProviderFacts } from "./provider-facts.ts";
import { createQueue } from "./queue.ts";
import { conversationRoutes } from "./routes.ts";
import { createSilences } from "./silence.ts";
import { shutDown } from "./stopping.ts";
import { summarize } from "./summary.ts";
import { createTranscript } from "./transcript.ts";
import { createTurnTable } from "./turn-table.ts";
import { createWorkerHost } from "./worker-host.ts";

export type Conversations = ReturnType<typeof createConversations>;

const FIRST_PAGE = 50;
const OPENING_BYTES = 1_000_000;
const RETRY_MS = 1000;

export function createConversations(needs: Needs) {
  const { store, events, alarms } = needs;
  const table = createConversationTable(store);
  const transcript = createTranscript(store, events);
  const turns = createTurnTable(store);
  /** For the features above this one, which act on conversations as the owner's routes do. */
  const parts: Parts = {
    ...needs,
    table,
    transcript,
    providerFacts: createProviderFacts(store),
    turns,
    silences: createSilences({ cards: needs.cards, turns, transcript }),
    queue: createQueue(store, transcript),
    changed,
  };

  function find(id: string): Conversation | undefined {
    const row = table.find(id);
    return row && summarize(parts, row);
  }

  function changed(id: string): void {
    store.beforeCommit(`conversation-${id}`, () => {
      const conversation = find(id);
      if (conversation) events.announce({ type: "conversation", conversation }, id);
    });
    store.afterCommit(() => advanceOrRetry(id), `advance-${id}`);
  }

  function advanceOrRetry(id: string): void {
    try {
      advance(parts, id);
    } catch (error) {
      log("Could not go on with a conversation", error);
      alarms.set(id, Date.now() + RETRY_MS, () => advanceOrRetry(id));
    }
  }

  /** What a device needs to open a conversation. Undefined if there is none such. */
  function opening(id: string): (ItemPage & { facts: AgentFacts }) | undefined {
    const row = table.find(id);
    if (!row) return undefined;
    const { models, efforts, seesPictures } = parts.providerFacts.of(row.provider);
    // The page reaches back to the oldest waiting prompt, so that the owner can still cancel it in a long turn.
    const sinceWaiting = parts.queue.waiting(id).map((prompt) => transcript.countFrom(id, prompt.id));
    const limit = Math.min(Math.max(FIRST_PAGE, ...sinceWaiting), limits.itemsPerPage);
    return {
      ...transcript.page(id, limit, undefined, OPENING_BYTES),
      facts: { models, efforts, seesPictures, ...table.facts(id) },
    };
  }

  const withAgents = (): Conversation[] =>
    table
      .unsettled()
      .flatMap((id) => find(id) ?? [])
      .filter(({ provider }) => provider !== ATTACHED);

  return {
    parts,
    routes: conversationRoutes(parts).use(listingRoutes(parts)),
    cardHost: createCardHost(parts),
    workerHost: createWorkerHost(parts),
    find,
    item: transcript.find,
    showPreview: (conversationId: string, previewId: string, text: string): void =>
      transcript.put(conversationId, `preview-${previewId}`, { kind: "preview", text, previewId }, "last"),
    changed,
    firstPage: (): ConversationPage => firstPage(parts),
    opening,
    attach: (title: string, cwd: string | undefined, reuse: boolean): string =>
      attach(parts, title, cwd, reuse),
    receiveCard: (conversationId: string): { turnId?: string } => receiveCard(parts, conversationId),
    withdraw: (requestId: string): void => withdraw(parts, requestId),
    /** Goes on where an earlier relay stopped. */
    recover(): void {
      for (const id of table.unsettled()) advanceOrRetry(id);
    },
    /** Those in which a turn is running. */
    working: (): Conversation[] => withAgents().filter(({ turn }) => turn),
    endAllAgents(): void {
      store.commit(() => {
        for (const { id } of withAgents()) shutDown(parts, id, "The relay and its agents were stopped.");
      });
    },
  };
}
