import type { PreviewTarget } from "../../../shared/features/previews.ts";
import { bootId } from "../../platform/processes/process-table.ts";
import type { Store } from "../../platform/store/store.ts";

export type StoredPreview = PreviewTarget & {
  id: string;
  conversationId: string;
  token: string;
  label: string;
  /** The origin that it holds from the pool. Undefined under a wildcard. */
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
    /** Gives a free origin to each preview that has none of these, oldest first, for as long as they last. */
    assignOrigins(origins: string[]): void {
      const previews = all();
      const free = origins.filter((origin) => !previews.some((preview) => preview.origin === origin));
      for (const { id, origin } of previews) {
        if (origin && origins.includes(origin)) continue;
        store.run("UPDATE previews SET origin = ? WHERE id = ?", free.shift(), id);
      }
    },
    /** After a reboot, another program may be listening on a published port, and must not be exposed. */
    removePortsOfEarlierBoots: (): void =>
      void store.run("DELETE FROM previews WHERE port NOT NULL AND boot_id <> ?", bootId()),
  };
}
