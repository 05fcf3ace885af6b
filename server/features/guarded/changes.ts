// Every change to a file's content comes through here, whether a tool or a command worked it out.
import { isUtf8 } from "node:buffer";
import { unlinkSync } from "node:fs";
import { Refusal } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import { unifiedDiff } from "../../agents/providers/unified-diff.ts";
import { decodeText, isBinary } from "../../platform/files/text.ts";
import type { ToolAction } from "./action.ts";
import type { CallContext } from "./call-context.ts";
import type { GuardState } from "./guard-state.ts";
import type { ResolvedPath } from "./paths/project.ts";
import { hashOf, readRegular, writeRegular } from "./paths/regular-file.ts";

const LONGEST_DIFF = 2_000_000;
const LONGEST_UNRUN = 200_000;
/** U+FFFD in UTF-8, with one character for each byte. */
const REPLACEMENT_BYTES = Buffer.from("\uFFFD").toString("latin1");

/** Plain JSON, because it is stored while its card waits, and the relay may restart meanwhile. */
export interface FileChange {
  path: string;
  /** The new content in base64, or undefined to delete the file. */
  content?: string;
  /** The hash of the content that it was computed from. The change is refused if the file no longer has it. */
  basedOn?: string;
}

interface LoadedChange {
  target: ResolvedPath;
  before?: Buffer;
  after?: Buffer;
}

export async function changeAction(
  changes: FileChange[],
  { project, state }: CallContext,
): Promise<ToolAction> {
  const files: LoadedChange[] = [];
  for (const { path, content, basedOn } of changes) {
    const target = await project.locate(path);
    const before = readRegular(target.real, target.shown);
    if (basedOn !== undefined && basedOn !== hashOf(before)) {
      throw new Refusal(
        "conflict",
        `${target.shown} has changed meanwhile, so nothing was written. Call again.`,
      );
    }
    const after = content === undefined ? undefined : Buffer.from(content, "base64");
    if (before && after && replacesInvalidBytes(before, after)) {
      const problem = `${target.shown} has bytes that are not UTF-8, and this would write \uFFFD over them, so nothing was written.`;
      const remedy = "Edit only the text around them, or ask the owner to save the file as UTF-8.";
      throw new Refusal("invalid_input", `${problem} ${remedy}`);
    }
    files.push({ target, before, after });
  }
  const detail = files.map(diffOf).join("");
  if (detail.length > LONGEST_DIFF) {
    throw new Refusal(
      "too_large",
      "That change is too large for the owner to review. Make it in smaller steps.",
    );
  }
  const [only] = files;
  const summary =
    only && files.length === 1 ? `${verbOf(only)} ${only.target.shown}` : `Change ${files.length} files`;

  return {
    summary,
    question: `${summary}?`,
    detail,
    detailFormat: "diff",
    touches: files.flatMap(({ target }) => target.writes),
    enforcement: "enforced",
    binding: files.map(({ target, before, after }) => [target.real, hashOf(before), hashOf(after)]),
    async run() {
      for (const { target, after } of files) {
        if (after) writeRegular(target.real, after);
        else unlinkSync(target.real);
      }
      recordUnrunChange(state, detail);
      return { text: files.map((file) => `${verbOf(file)} ${file.target.shown}: done.`).join("\n") };
    },
  };
}

/** Adds to the changes that the next card for running project code shows. Only the newest are kept. */
export function recordUnrunChange(state: GuardState, change: string): void {
  const all = (state.get("unrun") ?? "") + change;
  const cut = `[Earlier changes are left out. See Changes.]\n${endOf(all, LONGEST_UNRUN)}`;
  state.set("unrun", all.length > LONGEST_UNRUN ? cut : all);
}

/**
 * Reading such a file as text and writing it back turns its invalid bytes into U+FFFD. The diff on the card
 * would not show that loss, because both sides read the same.
 */
function replacesInvalidBytes(before: Buffer, after: Buffer): boolean {
  if (isUtf8(before) || isBinary(before)) return false;
  const replacements = (content: Buffer): number =>
    content.toString("latin1").split(REPLACEMENT_BYTES).length;
  return replacements(after) > replacements(before);
}

function verbOf({ before, after }: LoadedChange): string {
  if (!after) return "Delete";
  return before ? "Edit" : "Create";
}

function diffOf({ target, before, after }: LoadedChange): string {
  const [from, to] = [before, after].map((content = Buffer.alloc(0)) =>
    isBinary(content) ? undefined : decodeText(content),
  );
  const differsInvisibly = from === to && before && after && !before.equals(after);
  if (from !== undefined && to !== undefined && !differsInvisibly)
    return unifiedDiff(target.shown, before && from, to);
  const size = (content?: Buffer): string => (content ? `${content.length} bytes` : "nothing");
  const replaced = `Binary file ${target.shown}: ${size(before)} before, ${size(after)} after\n`;
  return to ? replaced + unifiedDiff(target.shown, undefined, to) : replaced;
}
