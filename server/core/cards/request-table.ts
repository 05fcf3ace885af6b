import type { Store } from "../../platform/store/store.ts";
import type { CardRequest, Outcome, RequestRoute } from "./requests.ts";

/** `open`: a card is showing. `pending`: it has an outcome that the agent may not have yet. */
export type RequestState = "open" | "pending" | "done";

export interface StoredRequest extends CardRequest {
  state: RequestState;
  outcome?: Outcome;
}

interface RequestRow {
  id: string;
  conversation_id: string;
  turn_id: string | null;
  route: RequestRoute;
  state: RequestState;
  body: string;
  outcome: string | null;
}

export interface RequestTable {
  insert(request: CardRequest): void;
  find(id: string): StoredRequest | undefined;
  /** Open or pending, oldest first. Asks are not among them: they belong to no turn. */
  unfinished(conversationId: string): StoredRequest[];
  openAsks(conversationId: string): StoredRequest[];
  setOutcome(id: string, outcome: Outcome): void;
  setDone(id: string): void;
  /** Cuts it loose from its turn: the outcome will travel as a prompt. */
  routeByPrompt(id: string): void;
}

export function createRequestTable(store: Store): RequestTable {
  return {
    insert({ id, conversationId, turnId, route, body }) {
      store.run(
        "INSERT INTO requests (id, conversation_id, turn_id, route, state, body) VALUES (?, ?, ?, ?, 'open', ?)",
        id,
        conversationId,
        turnId,
        route,
        JSON.stringify(body),
      );
    },
    find(id) {
      const row = store.get<RequestRow>("SELECT * FROM requests WHERE id = ?", id);
      return row && requestOf(row);
    },
    unfinished: (conversationId) =>
      store
        .all<RequestRow>(
          "SELECT * FROM requests WHERE conversation_id = ? AND state IN ('open', 'pending') AND route != 'event' ORDER BY rowid",
          conversationId,
        )
        .map(requestOf),
    openAsks: (conversationId) =>
      store
        .all<RequestRow>(
          "SELECT * FROM requests WHERE conversation_id = ? AND state = 'open' AND route = 'event'",
          conversationId,
        )
        .map(requestOf),
    setOutcome(id, outcome) {
      store.run(
        "UPDATE requests SET state = 'pending', outcome = ? WHERE id = ?",
        JSON.stringify(outcome),
        id,
      );
    },
    setDone: (id) => void store.run("UPDATE requests SET state = 'done' WHERE id = ?", id),
    routeByPrompt: (id) =>
      void store.run("UPDATE requests SET route = 'prompt', turn_id = NULL WHERE id = ?", id),
  };
}

function requestOf(row: RequestRow): StoredRequest {
  return {
    id: row.id,
    conversationId: row.conversation_id,
    turnId: row.turn_id ?? undefined,
    route: row.route,
    state: row.state,
    body: JSON.parse(row.body),
    outcome: row.outcome === null ? undefined : JSON.parse(row.outcome),
  };
}
