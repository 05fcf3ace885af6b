// Moves conversations between Beckon and an agent's own terminal program. See docs/handover.md.

import * as z from "zod";
import { createArchives } from "../../agents/supervisor/archives.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { historyRoutes } from "./histories.ts";
import { createLoans, type LoansOptions } from "./loans.ts";
import { createTerminalSessions, type TerminalSessionsOptions } from "./terminal-sessions.ts";

type HandoverOptions = LoansOptions & TerminalSessionsOptions;

const holder = z.object({ pid: z.int().min(2) });

export function createHandover(options: HandoverOptions) {
  const { store, providers, conversations } = options;
  const archives = createArchives(providers.launch);
  const loans = createLoans(options, archives);
  const sessions = createTerminalSessions(options, loans);

  const routes = createRoutes("Hand-over")
    .use(historyRoutes(store, conversations, archives))
    .get(
      "/api/conversations/:id/loan",
      ({ params }) => ({ obstacle: loans.obstacle(conversations.get(params.id)) }),
      { access: "owner", summary: "`{obstacle?}`: why the conversation cannot go to a terminal now." },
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
      { access: "host", body: holder, summary: "Names the terminal program, which then holds the loan too." },
    )
    .delete(
      "/api/conversations/:id/loan",
      async ({ params: { id }, query }) => {
        sessions.look();
        if (!conversations.get(id).terminal) await loans.takeBack(id);
        else if (!query.quit) await sessions.takeOver(id);
        return conversations.get(id);
      },
      {
        access: "owner",
        query: z.object({ quit: z.stringbool().optional() }),
        summary:
          "Ends the terminal program, takes the conversation back with what was said there, and returns it. " +
          "One with `terminal` is refused during a turn. `quit` says that the caller's program has quit, and ends no other.",
      },
    )
    .get("/api/away", () => ({ away: sessions.isAway() }), {
      access: "owner",
      summary: "`{away}`: whether Codex and Copilot in a terminal ask with cards.",
    })
    .put(
      "/api/away",
      ({ body }) => {
        sessions.setAway(body.away);
        return body;
      },
      { access: "owner", body: z.object({ away: z.boolean() }), summary: "Switches Away on or off." },
    );

  return {
    routes,
    conversationAbove: sessions.conversationAbove,
    start(): void {
      sessions.start();
      loans.watch();
    },
    async stop(): Promise<void> {
      sessions.stop();
      loans.stop();
      archives.stop();
    },
  };
}
