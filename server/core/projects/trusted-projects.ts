// The projects whose own hooks and servers the owner has allowed to start.

import { projectOf } from "../../platform/git/project.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

export type TrustedProjects = ReturnType<typeof createTrustedProjects>;

export function createTrustedProjects(store: Store, events: EventLog) {
  const change = events.listWriter("grants");

  const routes = createRoutes("Projects")
    .get(
      "/api/trusted-projects",
      () => {
        const rows = store.all<{ id: string; path: string; createdAt: number }>(
          "SELECT id, path, created_at AS createdAt FROM trusted_projects ORDER BY path",
        );
        return { projects: rows.map((row) => ({ ...row, createdAt: iso(row.createdAt) })) };
      },
      {
        access: "owner",
        summary: "`{projects: [{id, path, createdAt}]}`: those that are [trusted](trust.md).",
      },
    )
    .delete(
      "/api/trusted-projects/:id",
      ({ params }) => {
        change("DELETE FROM trusted_projects WHERE id = ?", params.id);
        return { ok: true };
      },
      { access: "owner", summary: "Takes a project's trust away." },
    );

  return {
    routes,
    covers: (folder: string): boolean =>
      store.get("SELECT 1 FROM trusted_projects WHERE path = ?", projectOf(folder)) !== undefined,
    add: (project: string): void =>
      change(
        "INSERT OR IGNORE INTO trusted_projects VALUES (?, ?, ?)",
        crypto.randomUUID(),
        project,
        Date.now(),
      ),
  };
}
