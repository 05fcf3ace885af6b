import { isUtf8 } from "node:buffer";
import { mkdirSync, renameSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { Refusal } from "../../../../shared/http/errors.ts";
import { limits } from "../../../../shared/http/limits.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { decodeText, isBinary } from "../../../platform/files/text.ts";
import { builtin, readOnlyAction } from "../action.ts";
import { changeAction, recordUnrunChange } from "../changes.ts";
import { OUTPUT_CHARACTERS } from "../output.ts";
import { kindAt, type ResolvedPath } from "../paths/project.ts";
import { hashOf, readRegular } from "../paths/regular-file.ts";

const LINES_AT_ONCE = 2000;

export const pathField = z.string().min(1).max(limits.pathCharacters);
const path = pathField.describe("From the project's root");

function mustRead({ real, shown }: Pick<ResolvedPath, "real" | "shown">): Buffer {
  const content = readRegular(real, shown);
  if (!content) throw new Refusal("not_found", `${shown} does not exist. List its folder to see what does.`);
  return content;
}

/** Refuses a binary file. Returns bytes and not a string, since decoding loses those that are not UTF-8. */
function mustReadText(target: Pick<ResolvedPath, "real" | "shown">): Buffer {
  const content = mustRead(target);
  if (!isBinary(content)) return content;
  const remedy = "If it should be text, it is probably UTF-16: ask the owner to save it as UTF-8.";
  throw new Refusal("invalid_input", `${target.shown} is a binary file, not text. ${remedy}`);
}

function refuseLink({ given }: ResolvedPath): void {
  if (kindAt(given) === "link")
    throw new Refusal("invalid_input", `${given} is a link. Name a regular file.`);
}

const range = {
  offset: z.int().min(1).default(1).describe("The first line, counted from 1"),
  limit: z.int().min(1).default(LINES_AT_ONCE).describe("How many lines"),
};

export const readFile = builtin(z.strictObject({ path, ...range }), async (input, { project }) => {
  const target = await project.locate(input.path);
  return readOnlyAction(`Read ${target.shown}`, target.reads, async () => ({
    text: someLines(decodeText(mustReadText(target)), input.offset, input.limit),
  }));
});

/** Attachments are stored in Beckon's home, which `readFile` cannot reach, so they need a tool of their own. */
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
    return readOnlyAction(`Read the attachment ${shown}`, [], async () => ({
      text: someLines(decodeText(mustReadText({ real, shown })), input.offset, input.limit),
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

export const writeFile = builtin(z.strictObject({ path, content: z.string() }), async (input, context) => {
  const content = Buffer.from(input.content).toString("base64");
  return changeAction([{ path: input.path, content }], context);
});

const editInput = z.strictObject({
  path,
  oldText: z.string().min(1).describe("Exactly as in the file, with enough around it to be unique"),
  newText: z.string(),
  replaceAll: z.boolean().default(false),
});

export const editFile = builtin(editInput, async (input, context) => {
  const target = await context.project.locate(input.path);
  try {
    const content = edited(mustReadText(target), input).toString("base64");
    const change = await changeAction([{ path: input.path, content }], context);
    return { ...change, touches: [...change.touches, ...target.reads] };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // "oldText is not in the file" reveals something about its content, so the error needs the same approval
    // as a read.
    return readOnlyAction(`Read ${target.shown}`, target.reads, async () => ({
      text: error.message,
      isError: true,
    }));
  }
});

/** Replaces in the bytes, so that the rest of the file stays as it is even where it is not UTF-8. */
function edited(content: Buffer, { oldText, newText, replaceAll }: z.infer<typeof editInput>): Buffer {
  // In Latin-1, each character of a string stands for one byte.
  const bytes = content.toString("latin1");
  const usesCrlf = bytes.includes("\r\n") && !/(?<!\r)\n/.test(bytes);
  const asBytes = (text: string): string =>
    Buffer.from(usesCrlf ? text.replace(/\r?\n/g, "\r\n") : text).toString("latin1");
  const pieces = bytes.split(asBytes(oldText));
  if (pieces.length === 1 && oldText.includes("\uFFFD") && !isUtf8(content)) {
    const remedy = "Edit the text on either side of it, or ask the owner to save the file as UTF-8.";
    throw new Refusal(
      "invalid_input",
      `The \uFFFD in oldText stands for a byte that is not UTF-8, which no text can match. ${remedy}`,
    );
  }
  if (pieces.length === 1) {
    throw new Refusal("not_found", "oldText is not in the file. Read it again, and copy the text exactly.");
  }
  if (pieces.length > 2 && !replaceAll) {
    const remedy = "Include more of the text around it, or set replaceAll.";
    throw new Refusal("conflict", `oldText is in the file ${pieces.length - 1} times. ${remedy}`);
  }
  return Buffer.from(pieces.join(asBytes(newText)), "latin1");
}

export const deleteFile = builtin(z.strictObject({ path }), async (input, context) => {
  const target = await context.project.locate(input.path);
  refuseLink(target);
  mustRead(target);
  return changeAction([{ path: input.path }], context);
});

export const moveFile = builtin(
  z.strictObject({ from: path, to: path }),
  async (input, { project, state }) => {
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
        recordUnrunChange(state, `${summary}\n`);
        return { text: `${summary}: done.` };
      },
    };
  },
);
