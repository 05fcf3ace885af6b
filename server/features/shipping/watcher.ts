// Finds each conversation's pull request, keeps the stored copy fresh while it is open, and announces its checks.
import { existsSync } from "node:fs";
import { isOpen, type PullRequest } from "../../../shared/features/shipping.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { log } from "../../platform/config/log.ts";
import { createGit } from "../../platform/git/git.ts";
import { workingTreeOf } from "../../platform/git/project.ts";
import { createGitHub, whyNoGh } from "./github.ts";
import { readPosition } from "./position.ts";
import type { ShippingDeps, Watched } from "./tables.ts";

export type Watcher = ReturnType<typeof createWatcher>;

/**
 * Why GitHub is asked. A `poll` reads the known pull request again, and the others also look for a new one:
 * after a push or a turn, when the owner has `asked`, or at a `glance` at Changes, which counts only now and then.
 */
export type Look = "poll" | "pushed" | "asked" | "glance";

type Seen = Pick<Watched, "repository" | "pullRequest">;

const GLANCE_MS = 30_000;
const SHORTEST_WAIT_MS = 10_000;
const LONGEST_WAIT_MS = 15 * 60_000;
const LONGEST_WHILE_RUNNING_MS = 60_000;
/** Checks that have run for longer are stuck, or wait for a person. */
const RUNNING_MS = 2 * 3600_000;

/** Half as long as it has been quiet, so each wait is half as long again as the last. Failures back off alike. */
export function pollWait({ pullRequest, changedAt, problem }: Watched, now: number): number {
  const quiet = now - changedAt;
  const isRunning = pullRequest.checksState === "running" && quiet < RUNNING_MS && !problem;
  const longest = isRunning ? LONGEST_WHILE_RUNNING_MS : LONGEST_WAIT_MS;
  return Math.min(Math.max(quiet / 2, SHORTEST_WAIT_MS), longest);
}

export function createWatcher(deps: ShippingDeps, signal: AbortSignal) {
  const { store, events, alarms, now, conversations, tables } = deps;
  /** One look at a time for each conversation, so that an older answer never replaces a newer one. */
  const looking = new Map<string, Promise<void>>();
  const glanced = new Set<string>();

  function look(id: string, why: Look): Promise<void> {
    if (signal.aborted || (why === "glance" && glanced.has(id))) return Promise.resolve();
    if (why === "glance") {
      glanced.add(id);
      alarms.set(`glance-${id}`, now() + GLANCE_MS, () => void glanced.delete(id));
    }
    const done = Promise.allSettled([looking.get(id)])
      .then(() => refresh(id, why))
      .finally(() => looking.get(id) === done && looking.delete(id));
    looking.set(id, done);
    return done;
  }

  async function refresh(id: string, why: Look): Promise<void> {
    const conversation = signal.aborted ? undefined : conversations.find(id);
    if (!conversation || (conversation.archived && why !== "asked")) return;
    const { cwd } = conversation;
    const before = tables.pullRequestOf(id);
    let seen: Seen | undefined;
    let problem: string | undefined;
    try {
      seen = (why !== "poll" ? await discover(id, cwd, before) : undefined) ?? (await readAgain(cwd, before));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) log("Could not read a pull request", error);
      problem =
        error instanceof Refusal ? error.message : "GitHub's answer was not understood. See `beckon logs`.";
    }
    const known = seen ?? before;
    if (!known || signal.aborted || !conversations.find(id)) return;

    const isSame = before && why !== "pushed" && Bun.deepEquals(before.pullRequest, known.pullRequest);
    const watched: Watched = {
      ...known,
      checkedAt: seen || !before ? now() : before.checkedAt,
      changedAt: isSame ? before.changedAt : now(),
      problem,
    };
    if (isOpen(watched.pullRequest)) {
      alarms.set(`pull-request-${id}`, now() + pollWait(watched, now()), () => {
        look(id, "poll").catch((error: unknown) => log("Could not poll a pull request", error));
      });
    }
    store.commit(() => {
      const announced = announceChecks(id, watched.pullRequest, before?.announced);
      tables.savePullRequest(id, { ...watched, announced });
    }, "lazy");
  }

  /** A closed one counts only if it is of this very commit, since a branch's name may have been used before. */
  async function discover(id: string, cwd: string, before?: Watched): Promise<Seen | undefined> {
    if (!existsSync(cwd) || !workingTreeOf(cwd)) return undefined;
    const git = createGit(cwd, { signal });
    if (!(await git.line("for-each-ref", "--count=1", "refs/remotes"))) return undefined;
    const { hosted, head, isPublished } = await readPosition(git, deps.baseOf(id));
    if (!hosted || (before && isOpen(before.pullRequest) && before.pullRequest.branch === hosted.branch))
      return undefined;
    if (!isPublished || (await whyNoGh(hosted.into, cwd))) return undefined;
    const github = createGitHub(hosted.into, cwd, signal);
    const all = await github.find(hosted);
    const found = all.find((each) => each.isOpen) ?? all.find((each) => each.head === head);
    return found && { repository: hosted.into, pullRequest: await github.read(found.number) };
  }

  async function readAgain(cwd: string, before?: Watched): Promise<Seen | undefined> {
    if (!before || !isOpen(before.pullRequest)) return undefined;
    const { repository, pullRequest } = before;
    return { repository, pullRequest: await createGitHub(repository, cwd, signal).read(pullRequest.number) };
  }

  /** Once for each outcome of each head. Gives what has been announced by now. */
  function announceChecks(id: string, pullRequest: PullRequest, announced?: string): string | undefined {
    const { number, head, checks, checksState } = pullRequest;
    const outcome = `${number}/${head}/${checksState}`;
    if (!isOpen(pullRequest) || !checksState || checksState === "running" || outcome === announced)
      return announced;
    const failed = checks.filter(({ state }) => state === "failed").map(({ name }) => name);
    const summary =
      checksState === "passed"
        ? `The checks of #${number} have passed.`
        : `A check of #${number} has failed: ${failed.join(", ") || "see GitHub"}`;
    events.announce({ type: "checks_ended", conversationId: id, summary }, id);
    return outcome;
  }

  async function logOf(id: string, checkId: string): Promise<string> {
    const { cwd } = conversations.get(id);
    const watched = tables.pullRequestOf(id);
    const check = watched?.pullRequest.checks.find((each) => each.id === checkId);
    if (!watched || !check)
      throw new Refusal("not_found", "The pull request no longer has this check. Look at its checks again.");
    if (check.actionsJob === undefined) return check.summary ?? "";
    return createGitHub(watched.repository, cwd, signal).log(check.actionsJob);
  }

  return { look, logOf };
}
