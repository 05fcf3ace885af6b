// The projects whose own hooks and servers the owner has allowed to start.

import { projectOf } from "../../platform/git/project.ts";
import { type Route, route } from "../../platform/http/route.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

export interface TrustedProjects {
  routes: Route[];
  covers(folder: string): boolean;
  add(project: string): void;
}

export function createTrustedProjects(store: Store, events: EventLog): TrustedProjects {
  function change(sql: string, ...values: (string | number)[]): void {
    store.commit(() => {
      if (store.run(sql, ...values) > 0) events.announce({ type: "changed", topic: "grants" });
    });
  }

  const routes = [
    route("GET /api/trusted-projects", {
      access: "owner",
      handle() {
        const rows = store.all<{ id: string; path: string; createdAt: number }>(
          "SELECT id, path, created_at AS createdAt FROM trusted_projects ORDER BY path",
        );
        return { projects: rows.map((row) => ({ ...row, createdAt: iso(row.createdAt) })) };
      },
    }),
    route("DELETE /api/trusted-projects/:id", {
      access: "owner",
      handle({ params }) {
        change("DELETE FROM trusted_projects WHERE id = ?", params.id);
        return { ok: true };
      },
    }),
  ];

  return {
    routes,
    covers: (folder) =>
      store.get("SELECT 1 FROM trusted_projects WHERE path = ?", projectOf(folder)) !== undefined,
    add: (project) =>
      change(
        "INSERT OR IGNORE INTO trusted_projects VALUES (?, ?, ?)",
        crypto.randomUUID(),
        project,
        Date.now(),
      ),
  };
}
