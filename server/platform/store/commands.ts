import { Refusal } from "../../../shared/http/errors.ts";
import { isRecord } from "../../../shared/is-record.ts";
import type { Store } from "./store.ts";

/** The device, token or agent that a command came from. */
export interface CommandSender {
  /** The id of the device or token. */
  id?: string;
  name: string;
  /** The last event that the device had when the owner tapped. */
  seen?: number;
}

export interface IdempotentCommand {
  /** Made by the sender. */
  id: string;
  /** The command is forgotten when this conversation is deleted. */
  conversationId?: string;
  /** The request's content. Reusing the id with different content is refused. */
  content: unknown;
}

/** Runs a command in a synced transaction, or returns its first result if it has run before. */
export function runOnce<Result>(store: Store, command: IdempotentCommand, run: () => Result): Result {
  const fingerprint = Bun.SHA256.hash(
    JSON.stringify([command.conversationId, command.content], sortKeys),
    "base64",
  );
  const earlier = store.get<{ fingerprint: string; result: string }>(
    "SELECT fingerprint, result FROM commands WHERE id = ?",
    command.id,
  );
  if (earlier?.fingerprint === fingerprint) return JSON.parse(earlier.result);
  if (earlier) {
    throw new Refusal(
      "id_reused",
      `The id ${command.id} was used for a different request. Make a new UUID for each.`,
    );
  }
  return store.commit(() => {
    const result = run();
    store.run(
      "INSERT INTO commands (id, conversation_id, fingerprint, result) VALUES (?, ?, ?, ?)",
      command.id,
      command.conversationId,
      fingerprint,
      JSON.stringify(result),
    );
    return result;
  });
}

/** For a command that must do slow work before `runOnce`, and only the first time. */
export function hasRun(store: Store, id: string): boolean {
  return store.get("SELECT 1 FROM commands WHERE id = ?", id) !== undefined;
}

/** Derives a UUID from its parts, so that a step which runs again reuses its ids and creates no duplicates. */
export function deriveId(...parts: (string | number)[]): string {
  return Bun.randomUUIDv5(parts.join("/"), "url");
}

function sortKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
