import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff/lib/patch/create.js";

const COMPARE_TIMEOUT_MS = 500;

/** `before` is undefined for a new file. */
export function unifiedDiff(path: string, before: string | undefined, after: string): string {
  const oldName = before === undefined ? "/dev/null" : path;
  const patch = (from: string, to: string): string | undefined =>
    createTwoFilesPatch(oldName, path, from, to, undefined, undefined, {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
      timeout: COMPARE_TIMEOUT_MS,
    });
  return patch(before ?? "", after) ?? wholeReplacement(oldName, path, before ?? "", after);
}

/** For a part of a file whose place is not known. It claims no line numbers, and nothing of how the file ends. */
export function excerptDiff(path: string, before: string, after: string): string {
  const ending = [before, after].every((text) => text === "" || text.endsWith("\n")) ? "" : "\n";
  const diff = unifiedDiff(path, before + ending, after && after + ending);
  return diff.replace(/^@@ -\d+(,\d+) \+\d+(,\d+) @@$/gm, "@@ -?$1 +?$2 @@");
}

/** A diff that replaces every line, for texts that differ too much to compare in time. */
function wholeReplacement(oldName: string, newName: string, before: string, after: string): string {
  const marked = (sign: string, text: string): string[] =>
    text === ""
      ? []
      : text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line);
  const removed = marked("-", before);
  const added = marked("+", after);
  const range = `@@ -1,${removed.length} +1,${added.length} @@`;
  return [`--- ${oldName}`, `+++ ${newName}`, range, ...removed, ...added, ""].join("\n");
}
