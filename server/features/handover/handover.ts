// Between desk and phone: histories that an agent has on disk, and loans to its terminal program.
import * as z from "zod";
import type { Conversations } from "../../core/conversations/conversations.ts";
import { mustFind, summarize } from "../../core/conversations/summary.ts";
import type { Home } from "../../platform/config/home.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { createArchives } from "./archives.ts";
import { historyRoutes } from "./histories.ts";
import { openLoanFiles } from "./loan-files.ts";
import { createLoans } from "./loans.ts";
import { obstacleToLending } from "./obstacle.ts";

export type Handover = ReturnType<typeof createHandover>;

interface Needs {
  home: Home;
  conversations: Pick<Conversations, "parts">;
}

const holder = z.object({ pid: z.int().min(2) });

export function createHandover({ home, conversations: { parts } }: Needs) {
  const archives = createArchives(parts.providers.launch);
  const loans = createLoans(parts, archives, openLoanFiles(home));

  const routes = createRoutes("Hand-over")
    .use(historyRoutes(parts, archives))
    .get(
      "/api/conversations/:id/loan",
      ({ params }) => ({ obstacle: obstacleToLending(parts, mustFind(parts, params.id)) }),
      {
        access: "owner",
        summary: "`{obstacle?}`: why the conversation cannot go to a terminal now.",
      },
    )
    .post(
      "/api/conversations/:id/loan",
      async ({ params, body }) => ({ sessionId: await loans.lend(params.id, body.pid) }),
      {
        access: "host",
        body: holder,
        summary: "Lends the conversation to a terminal for as long as the process `pid` lives.",
      },
    )
    .patch(
      "/api/conversations/:id/loan",
      ({ params, body }) => {
        loans.addHolder(params.id, body.pid);
        return { ok: true };
      },
      {
        access: "host",
        body: holder,
        summary: "Names the terminal program, which then holds the loan too.",
      },
    )
    .delete(
      "/api/conversations/:id/loan",
      async ({ params }) => {
        await loans.takeBack(params.id);
        return summarize(parts, mustFind(parts, params.id));
      },
      {
        access: "owner",
        summary:
          "Ends the terminal program, takes the conversation back with what was said there, and returns it.",
      },
    );

  return {
    routes,
    start: loans.watch,
    async stop(): Promise<void> {
      loans.stop();
      archives.stop();
    },
  };
}
