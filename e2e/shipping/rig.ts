// What a script can do to ship a conversation's work. `startGitHub` is the other side.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "../../shared/features/jobs.ts";
import type { GitAction, GitRequest, PullRequest, ShipStatus } from "../../shared/features/shipping.ts";
import { jobsOf } from "../jobs/rig.ts";
import type { TestRelay } from "../rigs/relay.ts";
import { git, writeFiles } from "../workspace/rig.ts";

export { type GitHub, startGitHub } from "./github.ts";

type More = Partial<GitRequest> & { id?: string };

export function shippingOf(relay: TestRelay, conversationId: string) {
  const params = { id: conversationId };
  const request = (action: GitAction, more: More = {}) =>
    relay.request("POST", `/api/conversations/${conversationId}/git`, {
      id: crypto.randomUUID(),
      action,
      ...more,
    });

  return {
    request,
    status: async (): Promise<ShipStatus> =>
      (await relay.api("GET /api/conversations/:id/git", { params })).status,
    /** Resolves when its job has ended, in whatever way. */
    async run(action: GitAction, more: More = {}): Promise<Job> {
      const { status, body } = await request(action, more);
      if (status !== 200) throw new Error(`${action}: ${status} ${JSON.stringify(body)}`);
      return jobsOf(relay).ended(body.id);
    },
    /** Makes the relay ask GitHub now, and tell its devices. */
    refresh: (): Promise<{ pullRequest?: PullRequest; problem?: string }> =>
      relay.api("POST /api/conversations/:id/pull-request/refresh", { params }),
  };
}

/** For a repository and all its worktrees. */
export function setHook(project: string, name: string, script: string): void {
  writeFileSync(join(project, ".git", "hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

/** Someone else pushes a commit to a branch of a bare repository. */
export function pushElsewhere(bare: string, branch: string, files: Record<string, string>): void {
  const clone = `${bare}-${crypto.randomUUID()}`;
  git(bare, "clone", `--branch=${branch}`, bare, clone);
  writeFiles(clone, files);
  git(clone, "add", "--all");
  git(clone, "commit", "--message=From elsewhere");
  git(clone, "push");
}
