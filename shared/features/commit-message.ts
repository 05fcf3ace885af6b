import { count } from "../text/count.ts";
import type { ChangedFile } from "./changes.ts";
import type { CommitProposal } from "./shipping.ts";

const VERBS = { added: "Add", deleted: "Remove", renamed: "Move", modified: "Update" };

/** The message that is proposed for a commit of these files. */
export function commitMessage({ subject, body }: CommitProposal, files: ChangedFile[]): string {
  return [subject ?? describeFiles(files), body].filter(Boolean).join("\n\n");
}

/** A message's first line, and the rest. */
export function splitMessage(message: string): { title: string; body: string } {
  const [title = "", ...rest] = message.split("\n");
  return { title, body: rest.join("\n").replace(/^\n/, "") };
}

function describeFiles(files: ChangedFile[]): string {
  const [first] = files;
  if (!first) return "";
  const verb = VERBS[files.every(({ status }) => status === first.status) ? first.status : "modified"];
  const names = files.map(({ path }) => path.split("/").findLast(Boolean) ?? path);
  const shown = names.length > 3 ? [...names.slice(0, 2), count(names.length - 2, "more file")] : names;
  return `${verb} ${new Intl.ListFormat("en-GB").format(shown)}`;
}
