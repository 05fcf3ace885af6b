// Carries pushes from the relay that has a card to the relay that has the devices. The first decides when to push,
// and stores each push until the second acknowledges its id. The second stores those ids in the transaction that
// queues the pushes, so each is queued once, whichever of them is killed.
import { clip } from "../../../shared/text/clip.ts";
import type { PushContent } from "../../core/push/messages.ts";
import type { PushPassing } from "../../core/push/outgoing.ts";
import { actingDeviceId } from "../../platform/auth/acting-device.ts";
import { deriveId } from "../../platform/store/commands.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Show } from "./ask-for-report.ts";
import type { DeviceGrants } from "./device-grants.ts";
import type { PeerRow } from "./peer-table.ts";

export const PUSHES_AT_ONCE = 100;
const NAME_CHARACTERS = 24;
/** The longest that push services keep a message. */
const LONGEST_LIFETIME_MS = 28 * 24 * 3600_000;

/** Without `show`, it withdraws the earlier push of this alert. */
export interface PassedPush {
  id: string;
  alertId: string;
  show?: Show;
  /** The device that answered, which needs no clearing push. */
  exceptDeviceId?: string;
}

interface Row {
  id: string;
  alert_id: string;
  subject: string | null;
  except_device: string | null;
}

export type PeerPushes = ReturnType<typeof createPeerPushes>;

export function createPeerPushes(store: Store, grants: DeviceGrants, pushes: PushPassing) {
  let stored = new AbortController();
  const alertPrefix = (peerId: string): string => `peer/${peerId}/`;

  /** Replaces what the peer has not yet taken about this alert, so a card that closes meanwhile is never pushed. */
  function put(peerId: string, alertId: string, subject: string | null, exceptDeviceId?: string): void {
    store.run(
      "INSERT OR REPLACE INTO peer_pushes (id, peer_id, alert_id, subject, except_device) VALUES (?, ?, ?, ?, ?)",
      ...[crypto.randomUUID(), peerId, alertId, subject, exceptDeviceId],
    );
    store.afterCommit(() => {
      const last = stored;
      stored = new AbortController();
      last.abort();
    }, "peer-pushes");
  }

  function withdraw(alertId: string, answeredById?: string): void {
    for (const { peerId, credentialId } of grants.allHere()) {
      const sql = "SELECT 1 FROM peer_pushes WHERE alert_id = ? AND peer_id = ? AND subject NOT NULL";
      if (store.get(sql, alertId, peerId))
        put(peerId, alertId, null, actingDeviceId(answeredById, credentialId));
    }
  }

  pushes.onAdded((alertId, content) => {
    for (const { peerId } of grants.allHere()) {
      const sql = "DELETE FROM peer_pushes WHERE peer_id = ? AND NOT taken AND subject ->> 'expiresAt' < ?";
      store.run(`${sql} AND subject ->> '$.notification.card' IS NULL`, peerId, Date.now());
      put(peerId, alertId, JSON.stringify(content));
    }
  });
  pushes.onWithdrawn(withdraw);
  pushes.onForgotten((conversationId) => {
    const sql = "SELECT DISTINCT alert_id FROM peer_pushes WHERE instr(subject, ?)";
    for (const row of store.all<Row>(sql, conversationId)) withdraw(row.alert_id);
  });
  grants.onEndedThere((peerId) => {
    pushes.withdrawStartingWith(alertPrefix(peerId));
    store.afterCommit(pushes.flush);
  });

  return {
    /** Aborts when a push or a withdrawal is next stored. */
    nextStored: (): AbortSignal => stored.signal,
    waitingFor: (peerId: string): PassedPush[] =>
      store
        .all<Row>(
          "SELECT * FROM peer_pushes WHERE peer_id = ? AND NOT taken ORDER BY rowid LIMIT ?",
          peerId,
          PUSHES_AT_ONCE,
        )
        .map(({ id, alert_id, subject, except_device }) => ({
          id,
          alertId: alert_id,
          show: subject ? showOf(JSON.parse(subject)) : undefined,
          exceptDeviceId: except_device ?? undefined,
        })),
    acknowledge(peerId: string, ids: string[]): void {
      if (ids.length === 0) return;
      const these = "peer_id = ? AND NOT taken AND id IN (SELECT value FROM json_each(?))";
      const values = [peerId, JSON.stringify(ids)];
      store.commit(() => {
        store.run(
          `DELETE FROM peer_pushes WHERE ${these} AND subject ->> '$.notification.card' IS NULL`,
          ...values,
        );
        store.run(`UPDATE peer_pushes SET taken = 1 WHERE ${these}`, ...values);
      });
    },
    /** What the next poll of this peer acknowledges. */
    lastTaken: (peerId: string): string[] =>
      JSON.parse(
        store.get<{ taken: string }>("SELECT taken FROM devices_there WHERE peer_id = ?", peerId)?.taken ??
          "[]",
      ),
    /** Queues a peer's pushes for this relay's devices. Call it inside a transaction. */
    take(peer: PeerRow, passed: PassedPush[]): void {
      const taken = JSON.stringify(passed.map(({ id }) => id));
      store.run("UPDATE devices_there SET taken = ?1 WHERE peer_id = ?2 AND taken != ?1", taken, peer.id);
      for (const { alertId, show, exceptDeviceId } of passed) {
        const ownId = alertPrefix(peer.id) + alertId;
        if (show) pushes.add(ownId, contentOf(peer, ownId, show));
        else pushes.withdraw(ownId, exceptDeviceId);
      }
      if (passed.length > 0) store.afterCommit(pushes.flush);
    },
  };
}

/** The lifetime is relative, because the two machines' clocks may differ. */
function showOf({ topic, urgency, expiresAt, notification }: PushContent): Show | undefined {
  if (!topic || notification.type === "clear") return undefined;
  const { title, body, path, card } = notification;
  return { topic, urgency, lifetimeMs: expiresAt - Date.now(), title, body, path, card };
}

function contentOf(peer: PeerRow, alertId: string, show: Show): PushContent {
  const { topic, urgency, lifetimeMs, title, body, path, card } = show;
  return {
    topic,
    urgency,
    expiresAt: Date.now() + Math.min(lifetimeMs, LONGEST_LIFETIME_MS),
    notification: {
      type: "show",
      // The app closes a card's notification by the card's id. Other tags are unique only on their own relay.
      tag: card?.id ?? deriveId(alertId),
      title: `${clip(peer.name, NAME_CHARACTERS)} · ${title}`,
      body,
      // The app finds a conversation's machine by its id. Any other screen must be told.
      path: path.startsWith("/c/") ? path : `${path}?on=${peer.id}`,
      card: card && { ...card, machineId: peer.id },
    },
  };
}
