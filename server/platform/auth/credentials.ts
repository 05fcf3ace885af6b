import { createHook } from "../hook.ts";
import type { EventLog } from "../store/event-log.ts";
import type { Store } from "../store/store.ts";
import { hashSecret, newSecret } from "./secrets.ts";

/** `peer` is for a paired relay's agents, and `peer_devices` for the devices that are signed in to it. */
export type Role = "device" | "owner" | "agent" | "peer" | "peer_devices";

export interface Credential {
  id: string;
  role: Role;
  name: string;
  conversationId: string | null;
  createdAt: number;
  lastSeenAt: number;
}

export type Credentials = ReturnType<typeof createCredentials>;

const COLUMNS =
  "id, role, name, conversation_id AS conversationId, created_at AS createdAt, last_seen_at AS lastSeenAt";

/** A worker's token whose conversation has yet to be made. Until then its name holds that conversation's id. */
const UNBOUND = "conversation_id IS NULL AND role = 'agent' AND name = ?1";

export function newKey(): string {
  return `beckon_${newSecret(32)}`;
}

export function createCredentials(store: Store, events: EventLog) {
  const revoked = createHook<[id: string]>();

  function insert(
    role: Role,
    name: string,
    listed: boolean,
    conversationId?: string,
    secret: string = newKey(),
  ): { id: string; secret: string } {
    const id = crypto.randomUUID();
    store.run(
      `INSERT INTO credentials (id, role, name, hash, conversation_id, listed, created_at, last_seen_at)
       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)`,
      id,
      role,
      name,
      hashSecret(secret),
      conversationId,
      listed,
      Date.now(),
    );
    return { id, secret };
  }

  function revokeForWorker(conversationId: string): void {
    store.run("DELETE FROM credentials WHERE conversation_id = ? AND NOT listed", conversationId);
    store.run(`DELETE FROM credentials WHERE ${UNBOUND}`, conversationId);
  }

  function bindForWorker(conversationId: string): void {
    store.run(
      `UPDATE credentials SET (name, conversation_id) = ('worker', ?1)
       WHERE ${UNBOUND} AND EXISTS (SELECT 1 FROM conversations WHERE id = ?1)`,
      conversationId,
    );
  }

  return {
    onRevoked: revoked.add,
    /** The secret is returned once and stored only as a hash. */
    issue: (role: Role, name: string, conversationId?: string): { id: string; secret: string } =>
      store.commit(() => {
        events.announce({ type: "changed", topic: "devices" });
        return insert(role, name, true, conversationId);
      }),
    /** Makes a key from `newKey` valid, and returns the credential's id. */
    admit: (role: Role, name: string, key: string): string => insert(role, name, true, undefined, key).id,
    /** A token for a conversation's worker. It is not listed, and replaces that of any earlier worker. */
    issueForWorker(conversationId: string): string {
      revokeForWorker(conversationId);
      const { secret } = insert("agent", conversationId, false);
      bindForWorker(conversationId);
      return secret;
    },
    /** A token that was issued before its conversation was made can only list tools until this is called. */
    bindForWorker,
    revokeForWorker,
    find: (secret: string): Credential | undefined =>
      store.get(`SELECT ${COLUMNS} FROM credentials WHERE hash = ?`, hashSecret(secret)),
    markSeen(id: string): void {
      store.commit(
        () => store.run("UPDATE credentials SET last_seen_at = ? WHERE id = ?", Date.now(), id),
        "lazy",
      );
    },
    list: (...roles: Role[]): Credential[] =>
      store
        .all<Credential>(`SELECT ${COLUMNS} FROM credentials WHERE listed ORDER BY created_at`)
        .filter((credential) => roles.includes(credential.role)),
    /** False if there is no such device. */
    renameDevice: (id: string, name: string): boolean =>
      store.commit(() => {
        events.announce({ type: "changed", topic: "devices" });
        return store.run("UPDATE credentials SET name = ? WHERE id = ? AND role = 'device'", name, id) > 0;
      }),
    revoke(id: string): void {
      store.commit(() => {
        if (store.run("DELETE FROM credentials WHERE id = ?", id) === 0) return;
        events.announce({ type: "changed", topic: "devices" });
        store.afterCommit(() => revoked.run(id));
      });
    },
  };
}
