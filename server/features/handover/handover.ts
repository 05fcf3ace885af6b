// Between desk and phone: histories that an agent has on disk, and loans to its terminal program.
import * as z from "zod";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { mustFind, summarize } from "../../core/conversations/summary.ts";
import type { Home } from "../../platform/config/home.ts";
import { type Route, route } from "../../platform/http/route.ts";
import { createArchives } from "./archives.ts";
import { historyRoutes } from "./histories.ts";
import { openLoanFiles } from "./loan-files.ts";
import { createLoans } from "./loans.ts";
import { obstacleToLending } from "./obstacle.ts";

export interface Handover {
  routes: Route[];
  start(): void;
  stop(): Promise<void>;
}

interface Needs {
  home: Home;
  conversations: Pick<Conversations, "parts">;
}

const holder = z.object({ pid: z.int().min(2) });

export function createHandover({ home, conversations: { parts } }: Needs): Handover {
  const archives = createArchives(parts.providers.launch);
  const loans = createLoans(parts, archives, openLoanFiles(home));

  const routes = [
    ...historyRoutes(parts, archives),
    route("GET /api/conversations/:id/loan", {
      access: "owner",
      handle: ({ params }) => ({ obstacle: obstacleToLending(parts, mustFind(parts, params.id)) }),
    }),
    route("POST /api/conversations/:id/loan", {
      access: "host",
      body: holder,
      handle: async ({ params, body }) => ({ sessionId: await loans.lend(params.id, body.pid) }),
    }),
    route("PATCH /api/conversations/:id/loan", {
      access: "host",
      body: holder,
      handle({ params, body }) {
        loans.addHolder(params.id, body.pid);
        return { ok: true };
      },
    }),
    route("DELETE /api/conversations/:id/loan", {
      access: "owner",
      async handle({ params }) {
        await loans.takeBack(params.id);
        return summarize(parts, mustFind(parts, params.id));
      },
    }),
  ];

  return {
    routes,
    start: loans.watch,
    async stop() {
      loans.stop();
      archives.stop();
    },
  };
}
