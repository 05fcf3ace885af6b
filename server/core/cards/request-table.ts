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

export function createRequestTable(store: Store) {
  return {
    insert({ id, conversationId, turnId, route, body }: CardRequest): void {
      store.run(
        "INSERT INTO requests (id, conversation_id, turn_id, route, state, body) VALUES (?, ?, ?, ?, 'open', ?)",
        id,
        conversationId,
        turnId,
        route,
        JSON.stringify(body),
      );
    },
    find(id: string): StoredRequest | undefined {
      const row = store.get<RequestRow>("SELECT * FROM requests WHERE id = ?", id);
      return row && requestOf(row);
    },
    /** Open or pending, oldest first. Asks are not among them: they belong to no turn. */
    unfinished: (conversationId: string): StoredRequest[] =>
      store
        .all<RequestRow>(
          "SELECT * FROM requests WHERE conversation_id = ? AND state IN ('open', 'pending') AND route != 'event' ORDER BY rowid",
          conversationId,
        )
        .map(requestOf),
    openAsks: (conversationId: string): StoredRequest[] =>
      store
        .all<RequestRow>(
          "SELECT * FROM requests WHERE conversation_id = ? AND state = 'open' AND route = 'event'",
          conversationId,
        )
        .map(requestOf),
    setOutcome(id: string, outcome: Outcome): void {
      store.run(
        "UPDATE requests SET state = 'pending', outcome = ? WHERE id = ?",
        JSON.stringify(outcome),
        id,
      );
    },
    setDone: (id: string): void => void store.run("UPDATE requests SET state = 'done' WHERE id = ?", id),
    /** Detaches the request from its turn, so that its outcome is sent as a prompt. */
    routeByPrompt: (id: string): void =>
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
