import * as z from "zod";
import type { RepositoryFacts } from "../../../shared/features/worktrees.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { projectOf } from "../../platform/git/project.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { WorktreeDeps } from "./deps.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { activeUsersOf } from "./users.ts";
import { versionOf, type WorktreeRow } from "./worktree-table.ts";

const path = z.string().max(limits.pathCharacters);
const command = z
  .string()
  .trim()
  .max(4000)
  .refine((text) => !text.includes("\0"), "expected text without a NUL character");

export function worktreeRoutes(deps: WorktreeDeps, lifecycle: Lifecycle) {
  const { store, table } = deps;

  /** The owner manages a worktree here only while no conversation is using it. */
  function findUnused(id: string): WorktreeRow {
    const row = table.find(id);
    if (!row) throw new Refusal("not_found", "There is no such worktree. It may have been removed.");
    const [user] = activeUsersOf(deps, row);
    if (user) throw new Refusal("conflict", `“${user.title}” works there. Archive that conversation first.`);
    return row;
  }

  return createRoutes("Worktrees")
    .get(
      "/api/repository",
      async ({ query }): Promise<RepositoryFacts> => {
        const { readRepository } = await import("./repository-facts.ts");
        return readRepository(deps, resolveFolder(query.cwd));
      },
      {
        access: "owner",
        query: z.object({ cwd: path }),
        summary:
          "`{repository: false}`, or `{repository, project, branch?, branches, obstacle?, usedBy, setup?, suggestedSetup?}`.",
      },
    )
    .put(
      "/api/project/setup",
      ({ body }) => {
        const project = projectOf(resolveFolder(body.project));
        // A phone or Windows may have sent CRLF, which the shell would take as part of a word.
        table.setSetup(project, body.command.replaceAll("\r\n", "\n"));
        return { project, setup: table.setupOf(project) };
      },
      {
        access: "owner",
        body: z.strictObject({ project: path, command }),
        summary:
          "Sets the command that runs in each of its new [worktrees](worktrees.md). An empty one clears it.",
      },
    )
    .get("/api/worktrees", async () => ({ worktrees: (await import("./listing.ts")).listWorktrees(deps) }), {
      access: "owner",
      summary:
        "`{worktrees: [{id, path, project, branch, state, problem?, conversations, unsaved?, version}]}`: those on disk.",
    })
    .get(
      "/api/worktrees/sizes",
      async ({ request }) => ({
        bytes: await (await import("./listing.ts")).measureWorktrees(deps, request.signal),
      }),
      { access: "owner", summary: "`{bytes}`: each one's size on disk, by its id. It may take a while." },
    )
    .patch(
      "/api/worktrees/:id",
      ({ params, body }) => {
        const row = findUnused(params.id);
        store.commit(() => {
          table.update(row.id, { is_pinned: Number(body.open) });
          lifecycle.retry(row);
        });
        return { ok: true };
      },
      {
        access: "owner",
        body: z.strictObject({ open: z.boolean() }),
        summary: "Brings back a worktree that no conversation uses, or puts it away.",
      },
    )
    .delete(
      "/api/worktrees/:id",
      ({ params, query }) => {
        const row = findUnused(params.id);
        const isAtRest = row.state === "away" || (row.state === "left" && row.problem !== null);
        if (row.is_pinned || !isAtRest)
          throw new Refusal("conflict", "Put the worktree away first, and see what it holds.");
        if (query.version !== undefined && query.version !== versionOf(row))
          throw new Refusal(
            "conflict",
            "It holds other work than was shown, so nothing was removed. Look at it again.",
          );
        lifecycle.remove(row);
        return { ok: true };
      },
      {
        access: "owner",
        query: z.object({ version: z.string().max(100).optional() }),
        summary:
          "Destroys the uncommitted work of a worktree that is `kept` or `left`. 409 if `version` is not its present one.",
      },
    );
}
