// What an undo leaves behind, other than single files.
import { basename, join, relative } from "node:path";
import type { Item } from "../../../shared/conversations/items.ts";
import { checkpointLimits } from "../../../shared/features/checkpoints.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { bytesOf, raw, readable } from "../../platform/files/raw-paths.ts";
import type { Git } from "../../platform/git/git.ts";
import { repositoryTopOf } from "../../platform/git/project.ts";
import { openScratchRepository } from "../../platform/git/repository.ts";
import { unfinishedAt } from "../../platform/git/unfinished.ts";
import type { Blobs } from "./blobs.ts";
import type { Plan } from "./plan.ts";
import { names } from "./private-index.ts";
import { isContent } from "./versions.ts";
import { listed } from "./wording.ts";

export async function warningsFor(
  blobs: Blobs,
  cwd: string,
  item: Item,
  { steps, files, missing }: Plan,
): Promise<string[]> {
  const warnings = [...missing].map(
    (folder) =>
      `What was changed in ${folder} stays, as that folder is no longer there. If you moved it, put it back first.`,
  );
  if (item.kind === "undo" && steps[0]?.item_id !== item.id)
    warnings.push(
      `Copies are kept for ${checkpointLimits.keptDays} days, so any files that this replaced are gone.`,
    );
  const operation = unfinishedAt(cwd);
  if (operation)
    warnings.push(
      `A ${operation} is in progress there, and stays so. Finish or abort it before the next commit.`,
    );
  const top = files.length > 0 && !(item.kind === "undo" && item.isDiscard) && repositoryTopOf(cwd);
  if (!top) return warnings;
  try {
    await using git = await openScratchRepository(top);
    if (!git) return warnings;
    const staged = operation ? [] : await stagedAmong(git, top, files);
    if (staged.length > 0)
      warnings.push(
        `What is staged stays, and would go into the next commit unless you unstage it: ${listed(staged)}`,
      );
    const exposed = (await noLongerIgnored(git, blobs, top, files)).map((path) =>
      relative(cwd, readable(path)),
    );
    if (exposed.length > 0)
      warnings.push(
        `With .gitignore taken back, git may no longer ignore these. They stay, so keep them out of the next commit: ${listed(exposed)}`,
      );
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warnings.push(`What is staged or ignored stays, and could not be listed. ${error.message}`);
  }
  return warnings;
}

/** An undo leaves the index alone, and Changes does not show it, so the next commit could bring back what was undone. */
async function stagedAmong(git: Git, top: string, files: Plan["files"]): Promise<string[]> {
  const staged = await names(git, [
    "diff",
    "--cached",
    "--name-only",
    "--no-renames",
    "--ignore-submodules",
    "-z",
  ]);
  const paths = new Set(staged.map((name) => join(raw(top), name)));
  return files.flatMap(({ change, shown }) => (paths.has(change.path) ? shown.path : []));
}

/** What git ignores by a line that the undo takes out of a `.gitignore`. It may hold secrets. */
async function noLongerIgnored(git: Git, blobs: Blobs, top: string, files: Plan["files"]): Promise<string[]> {
  const linesAfter = new Map<string, Set<string>>();
  for (const { path, after } of files.map(({ change }) => change)) {
    if (basename(path) !== ".gitignore") continue;
    const content = isContent(after) ? await blobs.get(after.blob) : undefined;
    linesAfter.set(path, new Set(content?.toString("latin1").split(/ *\r?\n/)));
  }
  if (linesAfter.size === 0) return [];
  const ignored = await names(git, [
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ]);
  // This command takes no literal pathspecs, so the dot keeps a name that begins with a colon a name.
  const { bytes } = await git.run(["check-ignore", "-z", "--verbose", "--no-index", "--stdin"], {
    input: bytesOf(ignored.map((name) => `./${name}\0`).join("")),
    env: { GIT_LITERAL_PATHSPECS: "0" },
    mayBeEmpty: true,
  });
  const removed = new Set(files.flatMap(({ change }) => (change.after === null ? change.path : [])));
  return [...bytes.toString("latin1").matchAll(/([^\0]*)\0\d+\0([^\0]*)\0([^\0]*)\0/g)].flatMap(
    ([, source = "", line = "", name = ""]) => {
      const path = join(raw(top), name);
      return linesAfter.get(join(raw(top), source))?.has(line) === false && !removed.has(path) ? path : [];
    },
  );
}
