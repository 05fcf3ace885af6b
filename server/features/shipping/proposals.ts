// The words that are proposed for a commit and for a pull request. No model is asked.
import { basename, join } from "node:path";
import { type CommitProposal, MESSAGE_CHARACTERS } from "../../../shared/features/shipping.ts";
import { clip } from "../../../shared/text/clip.ts";
import { readText } from "../../platform/files/text-file.ts";
import { type Git, splitNames } from "../../platform/git/git.ts";
import { gitFolderOf } from "../../platform/git/project.ts";
import { unfinishedAt } from "../../platform/git/unfinished.ts";
import type { Position } from "./position.ts";
import type { ShippingDeps } from "./tables.ts";

const SUBJECT_CHARACTERS = 72;
const BODY_CHARACTERS = 600;
const LISTED_COMMITS = 50;
/** Where GitHub looks for a template. The first that has one counts. */
const TEMPLATE_FOLDERS = [".github/", "./", "docs/"];
const TEMPLATE_ENTRY = /^100\d+ blob (\w+)\t(.*\/)?pull_request_template(\.md|\.txt)?$/i;

/** The conversation's title names its first commit. The agent's last words, unless the last commit has them, say why. */
export async function proposeCommit(
  { conversations }: ShippingDeps,
  id: string,
  git: Git,
  { head }: Position,
): Promise<CommitProposal> {
  const { title, cwd } = conversations.get(id);
  if (unfinishedAt(cwd) === "merge")
    return { subject: readText(join(gitFolderOf(cwd) ?? "", "MERGE_MSG")).split("\n")[0] || "Merge" };
  const isTitleUsed = head !== undefined && (await subjectsOf(git, ["HEAD"])).includes(title);
  const isTitleFit = title !== basename(cwd) && title.length <= SUBJECT_CHARACTERS && !title.endsWith("…");
  const [reply] = conversations.read.itemsOfKinds(id, ["agent"], 1);
  const paragraph = withoutMarkup(reply?.text.trim().split(/\n\s*\n/)[0] ?? "");
  const isProse = !/^[#|]|```|[:?]$/.test(paragraph) && paragraph.length <= BODY_CHARACTERS;
  const isSaid = head !== undefined && (await git.text(["log", "-1", "--format=%b"])).includes(paragraph);
  return {
    subject: isTitleFit && !isTitleUsed ? title : undefined,
    body: isProse && !isSaid ? paragraph : undefined,
  };
}

/**
 * A single commit speaks for itself. Several are listed under the conversation's title. The base's template follows.
 * `range` selects the branch's own commits.
 */
export async function proposePullRequest(
  git: Git,
  { base, hosted }: Position,
  range: string[],
  title: string,
): Promise<string> {
  if (!base || !hosted) return title;
  const [subjects, template] = await Promise.all([
    subjectsOf(git, range),
    templateAt(git, base.refs[0] ?? "HEAD"),
  ]);
  const only = subjects.length === 1 && (await git.line("log", "--format=%B", ...range, "--"));
  const listed = subjects.reverse().map((subject) => `- ${subject}`);
  const summary = only || [title, "", ...listed].join("\n").trim();
  return clip(`${summary}\n\n${template}`.trim(), MESSAGE_CHARACTERS);
}

async function templateAt(git: Git, ref: string): Promise<string> {
  const listing = await git.text(["ls-tree", "-z", "--full-tree", ref, "--", ...TEMPLATE_FOLDERS]);
  const found = splitNames(listing).map((entry) => TEMPLATE_ENTRY.exec(entry));
  const [object] = TEMPLATE_FOLDERS.flatMap(
    (folder) => found.find((match) => match && (match[2] ?? "./") === folder)?.[1] ?? [],
  );
  if (!object) return "";
  const { bytes } = await git.run(["cat-file", "blob", object], { maxBytes: MESSAGE_CHARACTERS });
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

/** Git shows Markdown as it is typed. Code spans read well so, and are kept as they are. */
function withoutMarkup(text: string): string {
  return text.replace(/(`[^`]*`)|\*\*([^*]+)\*\*|\[([^[\]]+)\]\([^()]*\)/g, "$1$2$3");
}

async function subjectsOf(git: Git, range: string[]): Promise<string[]> {
  return splitNames(await git.text(["log", "-z", `-${LISTED_COMMITS}`, "--format=%s", ...range, "--"]));
}
