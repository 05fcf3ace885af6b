// Describes a planned undo for the owner, with what else has happened in the folder since.
import { join, relative } from "node:path";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import type { Item } from "../../../shared/conversations/items.ts";
import { checkpointLimits, type UndoPreview } from "../../../shared/features/checkpoints.ts";
import { readable } from "../../platform/files/raw-paths.ts";
import { createGit } from "../../platform/git/git.ts";
import { branchOf, repositoryTopOf } from "../../platform/git/project.ts";
import type { Context } from "./context.ts";
import type { Plan } from "./plan.ts";
import { largeFiles, type Snapshot } from "./snapshot.ts";
import { warningsFor } from "./warnings.ts";

const NAMED_COMMITS = 20;

export async function previewOf(
  context: Context,
  { id, cwd }: Conversation,
  item: Item,
  plan: Plan,
): Promise<UndoPreview> {
  const { steps, files, turns, unrecordedTurns, inheritedTurns } = plan;
  const warnings = await warningsFor(context.blobs, cwd, item, plan);
  const start = steps.find(({ snapshot }) => snapshot !== null);
  const snapshot = await context.blobs.getJson<Snapshot>(start?.snapshot ?? null);
  const large =
    start && snapshot
      ? largeFiles(snapshot).map((path) => relative(cwd, join(start.folder, readable(path))))
      : [];
  const leftAlone = [...large.map((path) => ({ path, reason: "large" }) as const), ...plan.leftAlone];
  const others = steps[0] ? context.table.othersSince(steps[0]).map((row) => row.conversation_id) : [];
  const { doubtful = [], plain = [] } = Object.groupBy(
    files.map(({ shown }) => shown),
    ({ conflict }) => (conflict ? "doubtful" : "plain"),
  );
  const { listedFiles } = checkpointLimits;
  return {
    files: [...doubtful.slice(0, listedFiles), ...plain.slice(0, listedFiles)],
    omitted: Math.max(0, plain.length - listedFiles),
    omittedDoubtful: Math.max(0, doubtful.length - listedFiles),
    leftAlone: [...new Map(leftAlone.map((file) => [file.path, file])).values()].slice(0, listedFiles),
    turns,
    unrecordedTurns,
    inheritedTurns,
    warnings:
      start && snapshot && files.length > 0
        ? [...warnings, ...(await switchSince(start.folder, snapshot))]
        : warnings,
    inRepository: repositoryTopOf(cwd) !== undefined,
    commits: start && snapshot ? await commitsSince(start.folder, snapshot.head) : [],
    others: [...new Set(others)].flatMap((other) => context.conversations.find(other)?.title ?? []),
    seen: lastPosition(context, id),
  };
}

/** A switch between two names of one commit changes no file, and so needs no warning. */
async function switchSince(folder: string, { branch: then }: Snapshot): Promise<string[]> {
  const now = branchOf(folder);
  if (!then || then === now || repositoryTopOf(folder) !== folder) return [];
  const [old, present] = await Promise.all(
    [`refs/heads/${then}`, "HEAD"].map((name) =>
      createGit(folder).line("rev-parse", "--quiet", "--verify", name),
    ),
  );
  if (!old || old === present) return [];
  return [
    `The folder was on ${then} then, and stays on ${now ?? "no branch"}. The files of ${then} would show as uncommitted changes there. To avoid that, switch back first.`,
  ];
}

/** Moves on whenever a message is sent, or something is undone. */
export function lastPosition({ conversations }: Context, conversationId: string): number {
  return conversations.read.itemsOfKinds(conversationId, ["user", "agent", "undo"], 1)[0]?.position ?? 0;
}

async function commitsSince(folder: string, head: string | undefined): Promise<string[]> {
  if (repositoryTopOf(folder) !== folder) return [];
  const since = ["--ignore-missing", "HEAD", ...(head ? [`^${head}`] : [])];
  const subjects = await createGit(folder).text([
    "rev-list",
    "--no-commit-header",
    "--format=%s",
    `--max-count=${NAMED_COMMITS}`,
    ...since,
    "--",
  ]);
  return subjects.split("\n").filter(Boolean);
}
