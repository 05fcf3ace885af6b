// Counts the work of one conversation that its base branch lacks. docs/conversations.md has the rule.
import { basename, relative, resolve } from "node:path";
import type { ChangeCounts } from "../../../shared/conversations/conversations.ts";
import type { ChangedFile } from "../../../shared/features/changes.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import type { TurnChanges } from "../checkpoints/checkpoints.ts";
import { listChanges } from "./changes.ts";
import type { Subject } from "./comparison.ts";
import type { ReviewOptions } from "./review.ts";

type Lines = Pick<ChangedFile, "path" | "added" | "removed" | "files">;
type TurnListing = Pick<TurnChanges, "alongside"> & { files: Lines[]; omitted: number };

interface TurnLines {
  turn_id: string;
  /** Where the branch stood when the turn was counted. */
  branch_state: string;
  /** Its `Lines`, as JSON. */
  files: string;
}

/** Each turn is counted once, as it ends. This bounds the work for a conversation whose turns never were. */
const UNCOUNTED_TURNS = 10;
const SEARCHED_CALLS = 500;
/** An edit that does not say how much it changed counts as much as the branch has of its file. */
const ALL_LINES = { added: Number.MAX_SAFE_INTEGER, removed: Number.MAX_SAFE_INTEGER };

export async function countOwnWork(
  options: ReviewOptions,
  subject: Subject,
): Promise<ChangeCounts | undefined> {
  const { movedFrom, attached } = options.conversations.get(subject.conversationId);
  if (attached) return undefined;
  const hasOwnFolder = subject.base !== undefined || movedFrom !== undefined;
  const files = hasOwnFolder ? (await readBranch(subject)).files : await inSharedFolder(options, subject);
  return files.length > 0 ? totalsOf(files) : undefined;
}

/** What a turn's closing line counts. */
export async function countTurn(subject: Subject, turnId: string): Promise<ChangeCounts | undefined> {
  const { omitted } = await listTurn(subject, turnId);
  const files = await linesOfTurn(subject, turnId);
  return files.length > 0 ? totalsOf(files, omitted) : undefined;
}

function totalsOf(files: Lines[], omitted = 0): ChangeCounts {
  const total = (count: (file: Lines) => number): number => files.reduce((sum, file) => sum + count(file), 0);
  return {
    files: total(({ files = 1 }) => files) + omitted,
    added: total(({ added }) => added),
    removed: total(({ removed }) => removed),
  };
}

/** The turn that was listed last. Its closing line and its conversation's count both ask for it as it ends. */
let latest: { turnId: string; listing: TurnListing } | undefined;

/** Of a turn that has ended. */
async function listTurn(subject: Subject, turnId: string): Promise<TurnListing> {
  if (latest?.turnId === turnId) return latest.listing;
  const recorded = await subject.changesOfTurn(turnId);
  const { alongside } = recorded;
  if (recorded.changes.length === 0) return { files: [], omitted: 0, alongside };
  const changes = await listChanges({
    ...subject,
    scope: "turn",
    turnId,
    changesOfTurn: async () => recorded,
  });
  const { files, omitted } = changes.repository ? changes : { files: [], omitted: 0 };
  const lines = files.map(({ path, added, removed, files }) => ({ path, added, removed, files }));
  latest = { turnId, listing: { files: lines, omitted, alongside } };
  return latest.listing;
}

async function readBranch(subject: Subject): Promise<{ files: ChangedFile[]; state: string }> {
  const changes = await listChanges({ ...subject, scope: "branch" });
  if (!changes.repository) return { files: [], state: "" };
  return { files: changes.files, state: `${changes.commit} ${changes.ahead}` };
}

/**
 * The branch's changes may include those of others, and the sum of its own turns may include lines that it wrote
 * twice. Neither is less than its own work, so each file counts the smaller.
 */
async function inSharedFolder({ store }: ReviewOptions, subject: Subject): Promise<Lines[]> {
  const { conversationId, read } = subject;
  const sql = "SELECT * FROM turn_lines WHERE conversation_id = ?";
  const stored = new Map(store.all<TurnLines>(sql, conversationId).map((row) => [row.turn_id, row]));
  const ended = read.turnsFrom(conversationId, 0).filter((id) => read.turn(id)?.outcome);
  const turns: { id: string; files: Lines[]; row?: TurnLines }[] = [];
  for (const [index, id] of ended.entries()) {
    const row = stored.get(id);
    if (row) turns.push({ id, files: JSON.parse(row.files), row });
    else if (index >= ended.length - UNCOUNTED_TURNS)
      turns.push({ id, files: await linesOfTurn(subject, id) });
  }
  for (const { id, files } of editsInTerminal(subject)) {
    const row = stored.get(id);
    turns.push({ id, files: row ? JSON.parse(row.files) : files, row });
  }

  const hasEdits = turns.some(({ files }) => files.length > 0);
  const branch = hasEdits ? await readBranch(subject) : { files: [], state: "" };
  const changed = new Set(branch.files.map(({ path }) => path));
  store.commit(() => {
    for (const { id, files, row } of turns) {
      const state = row?.branch_state ?? branch.state;
      // A file whose work has reached the base is forgotten, or another's later edits of it would count here.
      const kept = JSON.stringify(files.filter(({ path }) => state === branch.state || changed.has(path)));
      if (kept === row?.files) continue;
      store.run(
        "INSERT OR REPLACE INTO turn_lines SELECT ?, id, ?, ? FROM conversations WHERE id = ?",
        ...[id, state, kept, conversationId],
      );
    }
  }, "lazy");

  const own = Map.groupBy(
    turns.flatMap(({ files }) => files),
    ({ path }) => path,
  );
  return branch.files.flatMap((file) => {
    const edits = own.get(file.path);
    if (!edits) return [];
    const least = (side: "added" | "removed"): number =>
      Math.min(
        file[side],
        edits.reduce((sum, edit) => sum + edit[side], 0),
      );
    return { ...file, added: least("added"), removed: least("removed") };
  });
}

/** Work in a terminal has no turns or checkpoints, so each of its edits stands for a turn. Its title names its files. */
function editsInTerminal({ read, conversationId, folder }: Subject): { id: string; files: Lines[] }[] {
  const top = repositoryTopOf(folder) ?? folder;
  return read.itemsOfKinds(conversationId, ["tool"], SEARCHED_CALLS).flatMap((item) => {
    if (item.kind !== "tool" || item.turnId) return [];
    const { action, status, title, lines = ALL_LINES } = item.tool;
    if (action !== "edit" || status !== "done") return [];
    const paths = title.replace(/^\S+ /, "").split(", ");
    return {
      id: item.id,
      files: paths.map((path) => ({ path: relative(top, resolve(folder, path)), ...lines })),
    };
  });
}

/**
 * If other agents worked in the folder at the same time, their tool calls tell whose a file is. One that no call names, as
 * when a command wrote it, counts for each turn that may have written at all.
 */
async function linesOfTurn(subject: Subject, turnId: string): Promise<Lines[]> {
  const { files, alongside } = await listTurn(subject, turnId);
  if (alongside.length === 0) return files;
  const own = writingCalls(subject, { conversationId: subject.conversationId, turnId });
  const others = alongside.flatMap((turn) => writingCalls(subject, turn));
  const isNamed = (path: string, calls: string[]): boolean =>
    calls.some((call) => call.includes(basename(path)));
  return files.filter(({ path }) => isNamed(path, own) || (own.length > 0 && !isNamed(path, others)));
}

/** What each of a turn's calls says of itself, leaving out those that only look. */
function writingCalls(
  { read }: Subject,
  { conversationId, turnId }: TurnChanges["alongside"][number],
): string[] {
  return read
    .itemsOfKinds(conversationId, ["tool"], SEARCHED_CALLS)
    .flatMap((item) => (item.kind === "tool" && item.turnId === turnId ? item.tool : []))
    .filter(({ action }) => !["read", "search", "think", "fetch", "ask"].includes(action))
    .map(({ title, input }) => `${title}\n${input ?? ""}`);
}
