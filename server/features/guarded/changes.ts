// Every change to a file's content comes through here, whether a tool or a command worked it out.
import { isUtf8 } from "node:buffer";
import { unlinkSync } from "node:fs";
import { Refusal } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import { unifiedDiff } from "../../agents/providers/unified-diff.ts";
import { decodeText, isBinary } from "../../platform/files/text.ts";
import type { Action, Scene } from "./action.ts";
import type { Memory } from "./memory.ts";
import type { Place } from "./paths/project.ts";
import { hashOf, readRegular, writeRegular } from "./paths/regular-file.ts";

const LONGEST_DIFF = 2_000_000;
const LONGEST_UNRUN = 200_000;
/** U+FFFD in UTF-8, with one character for each byte. */
const REPLACEMENT_BYTES = Buffer.from("\uFFFD").toString("latin1");

/** Plain JSON, since it may wait for its card across a restart. */
export interface Change {
  path: string;
  /** In base64. Left out, the file is deleted. */
  content?: string;
  /** The hash of what it replaces, when that was read earlier. */
  basedOn?: string;
}

interface Worked {
  place: Place;
  before?: Buffer;
  after?: Buffer;
}

export async function changeAction(changes: Change[], { project, memory }: Scene): Promise<Action> {
  const files: Worked[] = [];
  for (const { path, content, basedOn } of changes) {
    const place = await project.locate(path);
    const before = readRegular(place.real, place.shown);
    if (basedOn !== undefined && basedOn !== hashOf(before)) {
      throw new Refusal(
        "conflict",
        `${place.shown} has changed meanwhile, so nothing was written. Call again.`,
      );
    }
    const after = content === undefined ? undefined : Buffer.from(content, "base64");
    if (before && after && replacesInvalidBytes(before, after)) {
      const problem = `${place.shown} has bytes that are not UTF-8, and this would write \uFFFD over them, so nothing was written.`;
      const remedy = "Edit only the text around them, or ask the owner to save the file as UTF-8.";
      throw new Refusal("invalid_input", `${problem} ${remedy}`);
    }
    files.push({ place, before, after });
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
    only && files.length === 1 ? `${verbOf(only)} ${only.place.shown}` : `Change ${files.length} files`;

  return {
    summary,
    question: `${summary}?`,
    detail,
    detailFormat: "diff",
    touches: files.flatMap(({ place }) => place.writes),
    enforcement: "enforced",
    binding: files.map(({ place, before, after }) => [place.real, hashOf(before), hashOf(after)]),
    async run() {
      for (const { place, after } of files) {
        if (after) writeRegular(place.real, after);
        else unlinkSync(place.real);
      }
      noteUnrun(memory, detail);
      return { text: files.map((file) => `${verbOf(file)} ${file.place.shown}: done.`).join("\n") };
    },
  };
}

/** Keeps the newest changes, and says when older ones are left out. */
export function noteUnrun(memory: Memory, change: string): void {
  const all = (memory.get("unrun") ?? "") + change;
  const cut = `[Earlier changes are left out. See Changes.]\n${endOf(all, LONGEST_UNRUN)}`;
  memory.set("unrun", all.length > LONGEST_UNRUN ? cut : all);
}

/** Whoever reads such a file as text and writes it back destroys the invalid bytes, and the diff would not show it. */
function replacesInvalidBytes(before: Buffer, after: Buffer): boolean {
  if (isUtf8(before) || isBinary(before)) return false;
  const replacements = (content: Buffer): number =>
    content.toString("latin1").split(REPLACEMENT_BYTES).length;
  return replacements(after) > replacements(before);
}

function verbOf({ before, after }: Worked): string {
  if (!after) return "Delete";
  return before ? "Edit" : "Create";
}

function diffOf({ place, before, after }: Worked): string {
  const [from, to] = [before, after].map((content = Buffer.alloc(0)) =>
    isBinary(content) ? undefined : decodeText(content),
  );
  const differsInvisibly = from === to && before && after && !before.equals(after);
  if (from !== undefined && to !== undefined && !differsInvisibly)
    return unifiedDiff(place.shown, before && from, to);
  const size = (content?: Buffer): string => (content ? `${content.length} bytes` : "nothing");
  const replaced = `Binary file ${place.shown}: ${size(before)} before, ${size(after)} after\n`;
  return to ? replaced + unifiedDiff(place.shown, undefined, to) : replaced;
}
