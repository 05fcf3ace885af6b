import { join } from "node:path";
import * as z from "zod";
import type { Touch } from "../../../../shared/features/guarded.ts";
import { Refusal } from "../../../../shared/http/errors.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { splitNames } from "../../../platform/git/git.ts";
import { builtin, type ToolAction } from "../action.ts";
import type { CallContext } from "../call-context.ts";
import { maySee } from "../paths/classes.ts";
import type { ResolvedPath } from "../paths/project.ts";
import { pathField } from "./files.ts";
import {
  asCommit,
  type GitPaths,
  gitPaths,
  PLAIN_DIFF,
  pathsField,
  readGit,
  refField,
  showingGit,
} from "./git-command.ts";

const MOST_WITHHELD = 2000;

function history(
  context: CallContext,
  shown: string[],
  targets: ResolvedPath[],
  read: () => Promise<string>,
): ToolAction {
  const touches: Touch[] = ["readHistory", ...targets.flatMap(({ reads }) => reads)];
  const run = async (): Promise<{ text: string }> => ({ text: (await read()) || "Nothing to show." });
  return { ...showingGit(context, "Read this from git?", shown), touches, repeatable: true, run };
}

/** A patch without the dotfiles and ignored files that the call did not name. */
async function filteredPatch(
  context: CallContext,
  command: string[],
  { targets, pathspecs }: GitPaths,
): Promise<string> {
  const { project } = context;
  const base = [...command, ...PLAIN_DIFF, "--relative"];
  const names = splitNames(await readGit(context, [...base, "--name-only", "-z", "--", ...pathspecs]));
  const classes = await project.classify(names.map((name) => join(project.root, name)));
  const withheld = names.filter((name, index) => {
    const covering = targets.filter(({ given }) => isInside(given, join(project.root, name)));
    const allowed = covering.flatMap(({ reads }) => reads);
    return !maySee(allowed, classes[index] ?? "forbidden");
  });
  if (withheld.length > MOST_WITHHELD || withheld.some((name) => name.includes("\uFFFD"))) {
    throw new Refusal(
      "too_large",
      "The dotfiles and ignored files in this cannot all be left out. Name paths.",
    );
  }
  const excluded = withheld.map((name) => `:(exclude,literal)${name}`);
  const patch = await readGit(context, [...base, "--", ...pathspecs, ...excluded]);
  if (withheld.length === 0) return patch;
  return `${patch}[Left out: ${withheld.slice(0, 50).join(", ")}. Naming one in paths asks the owner.]`;
}

export const gitStatus = builtin(z.strictObject({}), async (_, context) => {
  const args = ["status", "--short", "--branch", "--no-renames", "--ignore-submodules=dirty", "--", "."];
  return history(context, ["status"], [], () => readGit(context, ["-c", "color.status=false", ...args]));
});

export const gitDiff = builtin(
  z.strictObject({
    staged: z.boolean().default(false).describe("What is staged, in place of what is not"),
    from: refField.optional().describe("Compare with this commit"),
    to: refField.optional().describe("With from: compare two commits"),
    paths: pathsField,
  }),
  async ({ staged, from, to, paths }, context) => {
    if (to && (!from || staged))
      throw new Refusal("invalid_input", "to: give it with from, and without staged.");
    const within = await gitPaths(context, paths);
    const command = ["diff", ...(staged ? ["--cached"] : [])];
    const refs = [from, to].flatMap((ref) => ref ?? []);
    return history(context, [...command, ...refs, "--", ...within.names], within.targets, () =>
      filteredPatch(context, [...command, ...refs.map(asCommit)], within),
    );
  },
);

export const gitLog = builtin(
  z.strictObject({
    ref: refField.default("HEAD"),
    notIn: refField.optional().describe("Leave out the commits that this one has"),
    limit: z.int().min(1).max(500).default(20),
    skip: z.int().min(0).default(0),
    paths: pathsField,
  }),
  async ({ ref, notIn, limit, skip, paths }, context) => {
    const { targets, names, pathspecs } = await gitPaths(context, paths);
    const range = [asCommit(ref), ...(notIn ? [`^${asCommit(notIn)}`] : [])];
    const options = ["--format=%h %as %an%d %s", "--no-color", `--max-count=${limit}`, `--skip=${skip}`];
    const only = names.length > 0 ? pathspecs : [];
    return history(context, ["log", ref, "--", ...names], targets, () =>
      readGit(context, ["log", ...options, ...range, "--", ...only]),
    );
  },
);

export const gitShow = builtin(
  z.strictObject({
    ref: refField.default("HEAD"),
    file: pathField.optional().describe("Show this file as it was in the commit, in place of the patch"),
    paths: pathsField,
  }),
  async ({ ref, file, paths }, context) => {
    const within = await gitPaths(context, file ? [file] : paths);
    const commit = asCommit(ref);
    if (file) {
      const name = `./${within.names[0]}`;
      return history(context, ["show", `${ref}:${name}`], within.targets, () =>
        readGit(context, ["cat-file", "blob", `${commit}:${name}`]),
      );
    }
    return history(context, ["show", ref, "--", ...within.names], within.targets, async () => {
      const heading = await readGit(context, ["log", "-1", "--format=medium", "--no-color", commit, "--"]);
      const show = ["show", "--format=", "--diff-merges=first-parent", commit];
      return `${heading}\n${await filteredPatch(context, show, within)}`;
    });
  },
);

export const gitBlame = builtin(
  z.strictObject({
    path: pathField,
    ref: refField.optional(),
    fromLine: z.int().min(1).optional(),
    toLine: z.int().min(1).optional(),
  }),
  async ({ path, ref, fromLine, toLine }, context) => {
    const { targets, names } = await gitPaths(context, [path]);
    const lines = fromLine || toLine ? [`-L${fromLine ?? 1},${toLine ?? ""}`] : [];
    const target = [...lines, ...(ref ? [asCommit(ref)] : []), "--", `./${names[0]}`];
    return history(context, ["blame", ...target], targets, () =>
      readGit(context, ["blame", "--no-textconv", "--date=short", ...target]),
    );
  },
);
