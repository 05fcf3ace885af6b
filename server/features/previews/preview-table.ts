import type { PreviewTarget } from "../../../shared/features/previews.ts";
import { bootId } from "../../platform/config/boot.ts";
import type { Store } from "../../platform/store/store.ts";

export type StoredPreview = PreviewTarget & {
  id: string;
  conversationId: string;
  token: string;
  label: string;
  /** The origin that it has borrowed. */
  origin?: string;
  createdAt: number;
  expiresAt?: number;
};

export function createPreviewTable(store: Store) {
  /** Oldest first. */
  function all(): StoredPreview[] {
    const rows = store.all<object>(
      `SELECT id, conversation_id AS conversationId, token, label, port, dir, origin,
       created_at AS createdAt, expires_at AS expiresAt FROM previews ORDER BY rowid`,
    );
    const present = rows.map((row) => Object.entries(row).filter(([, value]) => value !== null));
    return present.map((entries) => Object.fromEntries(entries) as StoredPreview);
  }

  return {
    all,
    insert({ id, conversationId, token, label, port, dir, createdAt, expiresAt }: StoredPreview): void {
      store.run(
        `INSERT INTO previews (id, conversation_id, token, label, port, dir, boot_id, created_at, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[id, conversationId, token, label, port, dir, bootId(), createdAt, expiresAt],
      );
    },
    update: ({ id, label, expiresAt }: StoredPreview): void =>
      void store.run("UPDATE previews SET label = ?, expires_at = ? WHERE id = ?", label, expiresAt, id),
    remove: (id: string): void => void store.run("DELETE FROM previews WHERE id = ?", id),
    /** Takes back origins that are not among these, and lends the free ones to the oldest previews without. */
    assignOrigins(origins: string[]): void {
      const previews = all();
      const free = origins.filter((origin) => !previews.some((preview) => preview.origin === origin));
      for (const { id, origin } of previews) {
        if (origin && origins.includes(origin)) continue;
        store.run("UPDATE previews SET origin = ? WHERE id = ?", free.shift(), id);
      }
    },
    /** After a reboot, a port may belong to any program. */
    removePortsOfEarlierBoots: (): void =>
      void store.run("DELETE FROM previews WHERE port NOT NULL AND boot_id <> ?", bootId()),
  };
}
