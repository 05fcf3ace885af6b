// Every change to a file's content comes through here, whether a tool or a command worked it out.
import { unlinkSync } from "node:fs";
import { Refusal } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import { unifiedDiff } from "../../agents/providers/unified-diff.ts";
import type { Action, Scene } from "./action.ts";
import type { Memory } from "./memory.ts";
import { decodeText } from "./paths/encodings.ts";
import type { Place } from "./paths/project.ts";
import { hashOf, readRegular, writeRegular } from "./paths/regular-file.ts";

const LONGEST_DIFF = 2_000_000;
const LONGEST_UNRUN = 200_000;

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
    files.push({ place, before, after: content === undefined ? undefined : Buffer.from(content, "base64") });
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

function verbOf({ before, after }: Worked): string {
  if (!after) return "Delete";
  return before ? "Edit" : "Create";
}

function diffOf({ place, before, after }: Worked): string {
  const [from, to] = [before, after].map((content) => (content ? decodeText(content) : ""));
  const isOnlyRecoded = from === to && before && after && !before.equals(after);
  if (from !== undefined && to !== undefined && !isOnlyRecoded)
    return unifiedDiff(place.shown, before && from, to);
  const size = (content?: Buffer): string => (content ? `${content.length} bytes` : "nothing");
  const replaced = `Binary file ${place.shown}: ${size(before)} before, ${size(after)} after\n`;
  return to ? replaced + unifiedDiff(place.shown, undefined, to) : replaced;
}
