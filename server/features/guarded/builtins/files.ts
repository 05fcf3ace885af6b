import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { Refusal } from "../../../../shared/http/errors.ts";
import { limits } from "../../../../shared/http/limits.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { builtin, looking } from "../action.ts";
import { changeAction, noteUnrun } from "../changes.ts";
import { OUTPUT_CHARACTERS } from "../output.ts";
import { decodeText, encodeLike } from "../paths/encodings.ts";
import { kindAt, type Place } from "../paths/project.ts";
import { hashOf, readRegular } from "../paths/regular-file.ts";

const LINES_AT_ONCE = 2000;

export const pathField = z.string().min(1).max(limits.pathCharacters);
const path = pathField.describe("From the project's root");

function mustRead({ real, shown }: Pick<Place, "real" | "shown">): Buffer {
  const content = readRegular(real, shown);
  if (!content) throw new Refusal("not_found", `${shown} does not exist. List its folder to see what does.`);
  return content;
}

function mustReadText(place: Pick<Place, "real" | "shown">): string {
  const text = decodeText(mustRead(place));
  if (text === undefined) throw new Refusal("invalid_input", `${place.shown} is a binary file, not text.`);
  return text;
}

function newContent({ real, shown }: Place, text: string): string {
  return encodeLike(readRegular(real, shown), text).toString("base64");
}

function refuseLink({ given }: Place): void {
  if (kindAt(given) === "link")
    throw new Refusal("invalid_input", `${given} is a link. Name a regular file.`);
}

const range = {
  offset: z.int().min(1).default(1).describe("The first line, counted from 1"),
  limit: z.int().min(1).default(LINES_AT_ONCE).describe("How many lines"),
};

export const readFile = builtin(z.strictObject({ path, ...range }), async (input, { project }) => {
  const place = await project.locate(input.path);
  return looking(`Read ${place.shown}`, place.reads, async () => ({
    text: someLines(mustReadText(place), input.offset, input.limit),
  }));
});

/** Attachments lie in Beckon's home, which no other tool reaches. */
export const readAttachment = builtin(
  z.strictObject({ path: pathField.describe("As the message gives it"), ...range }),
  async (input, { attachments }) => {
    const real = resolve(attachments, input.path);
    if (!isInside(attachments, real)) {
      throw new Refusal(
        "forbidden",
        "That is not attached to this conversation. Give the path from the message.",
      );
    }
    const shown = basename(real);
    return looking(`Read the attachment ${shown}`, [], async () => ({
      text: someLines(mustReadText({ real, shown }), input.offset, input.limit),
    }));
  },
);

function someLines(text: string, offset: number, limit: number): string {
  const lines = text.split(/(?<=\n)/);
  if (text === "") return "[The file is empty.]";
  if (offset > lines.length)
    throw new Refusal("invalid_input", `offset: the file has ${lines.length} lines.`);
  let shown = "";
  let last = offset - 1;
  for (const line of lines.slice(last, last + limit)) {
    if (shown && shown.length + line.length > OUTPUT_CHARACTERS * 0.9) break;
    shown += line;
    last++;
  }
  if (last === lines.length) return shown;
  return `${shown}[Lines ${offset} to ${last} of ${lines.length}. For more, call again with offset ${last + 1}.]`;
}

export const writeFile = builtin(z.strictObject({ path, content: z.string() }), async (input, scene) => {
  const content = newContent(await scene.project.locate(input.path), input.content);
  return changeAction([{ path: input.path, content }], scene);
});

const editInput = z.strictObject({
  path,
  oldText: z.string().min(1).describe("Exactly as in the file, with enough around it to be unique"),
  newText: z.string(),
  replaceAll: z.boolean().default(false),
});

export const editFile = builtin(editInput, async (input, scene) => {
  const place = await scene.project.locate(input.path);
  try {
    const content = newContent(place, edited(mustReadText(place), input));
    const change = await changeAction([{ path: input.path, content }], scene);
    return { ...change, touches: [...change.touches, ...place.reads] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // That a text is not in a file tells something of the file, so the failure counts as a read.
    return looking(`Read ${place.shown}`, place.reads, async () => ({ text: error.message, isError: true }));
  }
});

function edited(text: string, { oldText, newText, replaceAll }: z.infer<typeof editInput>): string {
  const usesCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const fit = (given: string): string => (usesCrlf ? given.replace(/\r?\n/g, "\r\n") : given);
  const pieces = text.split(fit(oldText));
  if (pieces.length === 1) {
    throw new Refusal("not_found", "oldText is not in the file. Read it again, and copy the text exactly.");
  }
  if (pieces.length > 2 && !replaceAll) {
    const remedy = "Include more of the text around it, or set replaceAll.";
    throw new Refusal("conflict", `oldText is in the file ${pieces.length - 1} times. ${remedy}`);
  }
  return pieces.join(fit(newText));
}

export const deleteFile = builtin(z.strictObject({ path }), async (input, scene) => {
  const place = await scene.project.locate(input.path);
  refuseLink(place);
  mustRead(place);
  return changeAction([{ path: input.path }], scene);
});

export const moveFile = builtin(
  z.strictObject({ from: path, to: path }),
  async (input, { project, memory }) => {
    const from = await project.locate(input.from);
    const to = await project.locate(input.to);
    refuseLink(from);
    const binding = [from.real, to.real, hashOf(mustRead(from))];
    if (kindAt(to.real) !== "nothing") {
      throw new Refusal("conflict", `${to.shown} exists. Delete it first, or choose another name.`);
    }
    const summary = `Move ${from.shown} to ${to.shown}`;
    return {
      summary,
      question: `${summary}?`,
      detail: summary,
      detailFormat: "text",
      touches: [...from.reads, ...from.writes, ...to.writes],
      enforcement: "enforced",
      binding,
      async run() {
        mkdirSync(dirname(to.real), { recursive: true });
        renameSync(from.real, to.real);
        noteUnrun(memory, `${summary}\n`);
        return { text: `${summary}: done.` };
      },
    };
  },
);
