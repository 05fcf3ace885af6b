import { type ChangedFile, fileLimits, type Hunk, type HunkLine } from "../../../shared/features/files.ts";
import { decodeText } from "../../platform/files/text.ts";
import type { GitOutput } from "../../platform/git/git.ts";

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const LINE_KINDS: Record<string, HunkLine["kind"]> = { "+": "added", "-": "removed", " ": "context" };
const HUNK_HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)/;

/** Reads `git diff --raw --numstat -z`: a record for each file, then the counts for each. */
export function parseChangedFiles(listing: string): ChangedFile[] {
  const fields = listing.split("\0").values();
  const next = (): string => fields.next().value ?? "";
  const files = new Map<string, ChangedFile>();

  for (let field = next(); field !== ""; field = next()) {
    if (field.startsWith(":")) {
      const status = STATUSES[field.split(" ").at(-1)?.[0] ?? ""] ?? "modified";
      const oldPath = status === "renamed" ? next() : undefined;
      const path = next();
      files.set(path, { path, status, oldPath, added: 0, removed: 0 });
    } else {
      const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      // A rename has no name here: the old and the new one follow.
      const [, path = ""] = name ? [name, name] : [next(), next()];
      const counts =
        added === "-" ? { opaque: "binary" } : { added: Number(added), removed: Number(removed) };
      Object.assign(files.get(path) ?? {}, counts);
    }
  }
  return [...files.values()];
}

/** Reads one file's patch. `parsePatch` from `diff` would refuse a truncated one, and drop the hunks' headings. */
export function parseHunks(patch: GitOutput): { hunks: Hunk[]; truncated: boolean } {
  const rows = decodeText(patch.bytes, { truncated: patch.truncated }).split("\n", fileLimits.shownLines + 1);
  const hunks: Hunk[] = [];
  let lines: HunkLine[] | undefined;
  let oldNumber = 0;
  let newNumber = 0;

  for (const row of rows.slice(0, fileLimits.shownLines)) {
    const header = HUNK_HEADER.exec(row);
    const kind = LINE_KINDS[row.charAt(0)];
    if (header) {
      oldNumber = Number(header[1]);
      newNumber = Number(header[2]);
      lines = [];
      hunks.push({ heading: header[3] ?? "", lines });
    } else if (lines && kind) {
      const ending = row.endsWith("\r") ? "crlf" : "lf";
      const number = kind === "removed" ? oldNumber : newNumber;
      lines.push({ kind, number, text: row.slice(1, ending === "crlf" ? -1 : undefined), ending });
      if (kind !== "added") oldNumber += 1;
      if (kind !== "removed") newNumber += 1;
    } else if (row.startsWith("\\")) {
      const last = lines?.at(-1);
      if (last) last.ending = "none";
    } else {
      // A file that became a link has a second patch, whose "---" is no removed line.
      lines = undefined;
    }
  }
  return { hunks, truncated: patch.truncated || Boolean(rows[fileLimits.shownLines]) };
}
