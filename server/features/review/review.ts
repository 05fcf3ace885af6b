// What has changed in a conversation's folder. See docs/review.md.
import * as z from "zod";
import { type ChangeScope, type Changes, changeScopes } from "../../../shared/features/changes.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Conversations } from "../../core/conversations/conversations.ts";
import type { WorktreeBase } from "../../platform/git/branch-base.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import type { BranchScope } from "./changes.ts";

export interface ReviewOptions {
  conversations: Conversations;
  /** What a conversation's worktree was made from, if it has one. */
  baseOf(conversationId: string): WorktreeBase | undefined;
}

const path = z.string().min(1).max(limits.pathCharacters);
const scope = z.enum(changeScopes).optional();

export function createReview({ conversations, baseOf }: ReviewOptions) {
  const branchScope = (id: string, wanted?: ChangeScope): BranchScope | undefined =>
    wanted === "branch" ? { base: baseOf(id) } : undefined;

  async function uncommittedIn(conversationId: string): Promise<Changes> {
    const { listChanges } = await import("./changes.ts");
    return listChanges(conversations.folderOf(conversationId));
  }

  const routes = createRoutes("Changes")
    .get(
      "/api/conversations/:id/changes",
      async ({ params, query }) => {
        const { listChanges } = await import("./changes.ts");
        return listChanges(conversations.folderOf(params.id), branchScope(params.id, query.scope));
      },
      {
        access: "owner",
        query: z.object({ scope }),
        summary: "`{repository: false}`, or `{repository, branch?, commit?, base?, files, omitted}`.",
      },
    )
    .get(
      "/api/conversations/:id/diff",
      async ({ params, query }) => {
        const { readDiff } = await import("./changes.ts");
        const branch = branchScope(params.id, query.scope);
        return readDiff(conversations.folderOf(params.id), query.path, query.oldPath, branch);
      },
      {
        access: "owner",
        query: z.object({ path, oldPath: path.optional(), scope }),
        summary: "`{file, hunks, truncated}`.",
      },
    );
  return { routes, uncommittedIn };
}
