// The comments of a review that has not been sent: where they are kept, which line each is on, and the message they make.
import type { HunkLine } from "../../../shared/features/changes.ts";
import { clip } from "../../../shared/text/clip.ts";
import { type Drafts, MESSAGE_DRAFT, REVIEW_DRAFT } from "../../relay/drafts.ts";

/** Devices store this, so it is a released format. */
export interface Comment {
  id: string;
  path: string;
  /** As it was shown. */
  number: number;
  /** Missing if an earlier version kept the comment, and so only its number is known. */
  line?: CommentedLine;
  /** The commit whose diff it was written on. */
  commit?: string;
  text: string;
}

/** Tells a line from others, whatever its number. Each list has its nearest neighbour first, and may be short where a hunk ends. */
export interface CommentedLine {
  isRemoved: boolean;
  text: string;
  above: string[];
  below: string[];
}

const NEIGHBOURS = 2;
const KEPT_CHARACTERS = 500;

export function commentsOf(drafts: Drafts, conversationId: string): Comment[] {
  const prefix = earlierPrefix(conversationId);
  const earlier = drafts.keys(prefix).map((key): Comment => {
    const [, path = "", number] = /^(.*):(\d+)$/s.exec(key.slice(prefix.length)) ?? [];
    return { id: key, path, number: Number(number), text: drafts.read<string>(key) ?? "" };
  });
  return [...earlier, ...(drafts.read<Comment[]>(MESSAGE_DRAFT + conversationId + REVIEW_DRAFT) ?? [])];
}

export function writeComments(drafts: Drafts, conversationId: string, comments: Comment[]): void {
  drafts.write(MESSAGE_DRAFT + conversationId + REVIEW_DRAFT, comments.length > 0 ? comments : undefined);
  drafts.clear(earlierPrefix(conversationId));
}

/** Adds or replaces it. */
export function saveComment(drafts: Drafts, conversationId: string, comment: Comment): void {
  const all = commentsOf(drafts, conversationId);
  const at = all.findIndex(({ id }) => id === comment.id);
  writeComments(drafts, conversationId, at < 0 ? [...all, comment] : all.with(at, comment));
}

export function removeComment(drafts: Drafts, conversationId: string, { id }: Comment): void {
  const others = commentsOf(drafts, conversationId).filter((comment) => comment.id !== id);
  writeComments(drafts, conversationId, others);
}

/** An earlier version kept each unfinished comment as text, under this and `path:line`. */
function earlierPrefix(conversationId: string): string {
  return `${MESSAGE_DRAFT}${conversationId}:comment:`;
}

/** `run` is lines that follow one another without a gap, and holds `line`. */
export function describeLine(run: HunkLine[], line: HunkLine): CommentedLine {
  const isRemoved = line.kind === "removed";
  const side = sideOf(run, isRemoved);
  return { isRemoved, ...surroundings(side, side.indexOf(line)) };
}

/**
 * The line that a comment was written on, if it is among these. That is one on the same side with the same text and the
 * same neighbours. A line with words in it may have new neighbours on one side. Where two fit alike, neither is taken.
 */
export function findLine(runs: HunkLine[][], { line, number }: Comment): HunkLine | undefined {
  if (!line) return undefined;
  const neededSides = /[\p{L}\p{N}]{3}/u.test(line.text) ? 1 : 2;
  const candidates = runs.flatMap((run) => {
    const side = sideOf(run, line.isRemoved);
    return side.flatMap((each, at) => {
      if ((each.kind === "removed") !== line.isRemoved || kept(each) !== line.text) return [];
      const hasNumber = each.number === number;
      const found = surroundings(side, at);
      const sides = (["above", "below"] as const).filter(
        (way) => agree(line[way], found[way]) ?? hasNumber,
      ).length;
      return sides >= neededSides ? [{ each, score: 2 * sides + Number(hasNumber) }] : [];
    });
  });
  const [best, second] = candidates.sort((a, b) => b.score - a.score);
  return best?.score === second?.score ? undefined : best?.each;
}

/** The lines of the old file, or of the new one. */
export function sideOf(run: HunkLine[], isOld: boolean): HunkLine[] {
  return run.filter(({ kind }) => kind !== (isOld ? "added" : "removed"));
}

function surroundings(side: HunkLine[], at: number): Omit<CommentedLine, "isRemoved"> {
  const from = Math.max(0, at - NEIGHBOURS);
  const texts = side.slice(from, at + 1 + NEIGHBOURS).map(kept);
  const above = texts.splice(0, at - from).reverse();
  const [text = "", ...below] = texts;
  return { text, above, below };
}

function kept({ text }: HunkLine): string {
  return clip(text, KEPT_CHARACTERS);
}

/** Compares as many as both have. Undefined if that is none. */
function agree(some: string[], others: string[]): boolean | undefined {
  const shared = some.slice(0, others.length);
  return shared.length === 0 ? undefined : shared.every((text, at) => text === others[at]);
}

/** Such as `src/sum.ts:2 (removed line)`. */
export function placeOf({ path, number, line, commit }: Comment): string {
  const notes = [line?.isRemoved && "removed line", commit && `in commit ${commit.slice(0, 7)}`].filter(
    Boolean,
  );
  return `${path}:${number}${notes.length > 0 ? ` (${notes.join(" ")})` : ""}`;
}

export function inFileOrder(comments: Comment[]): Comment[] {
  return comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.number - b.number);
}

export function reviewMessage(comments: Comment[]): string {
  const parts = inFileOrder(comments).map((comment) =>
    [placeOf(comment), ...(comment.line ? [`> ${comment.line.text.trim()}`] : []), comment.text.trim()]
      .join("\n")
      .trimEnd(),
  );
  return ["Review comments:", ...parts].join("\n\n");
}
