import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { Refusal } from "../../../../shared/http/errors.ts";
import { splitNames } from "../../../platform/git/git.ts";
import { builtin, type ToolAction } from "../action.ts";
import type { CallContext } from "../call-context.ts";
import { resultOf } from "../commands/process.ts";
import { READ_TOUCH } from "../paths/classes.ts";
import { pathField } from "./files.ts";
import { gitPaths, PLAIN_DIFF, readGit, repositoryOf, runGit, showingGit } from "./git-command.ts";

const MOST_STAGED = 2000;

function changingGit(context: CallContext, question: string, args: string[]): ToolAction {
  const run: ToolAction["run"] = async () =>
    resultOf(await runGit(context, ["--literal-pathspecs", ...args], "write"));
  return { ...showingGit(context, question, args), touches: ["writeGit"], run };
}

/** Folders are expanded to files, so the card names each one and a file created after it is not staged. */
export const gitAdd = builtin(
  z.strictObject({ paths: z.array(pathField).min(1).max(200) }),
  async (input, context) => {
    const { project } = context;
    const { pathspecs } = await gitPaths(context, input.paths);
    const unstaged = await readGit(context, [
      "diff",
      ...PLAIN_DIFF,
      "--relative",
      "--name-only",
      "-z",
      "--",
      ...pathspecs,
    ]);
    const untracked = await readGit(context, [
      "ls-files",
      "-z",
      "--others",
      "--exclude-standard",
      "--",
      ...pathspecs,
    ]);
    const found = [...new Set(splitNames(unstaged + untracked))].sort();
    const classes = await project.classify(found.map((name) => join(project.root, name)));
    const names = found.filter((_, index) => classes[index] !== "forbidden");
    if (names.length === 0)
      throw new Refusal("not_found", "Those paths hold no unstaged change. See gitStatus.");
    if (names.length > MOST_STAGED)
      throw new Refusal("too_large", `That is ${names.length} files. Name fewer.`);
    await refuseFiltered(context, names);

    const action = changingGit(context, "Stage these changes?", ["add", "--", ...names]);
    const reads = classes.flatMap((each) => (each === "forbidden" ? [] : READ_TOUCH[each]));
    const binding = names.map((name) => {
      const stats = lstatSync(join(project.root, name), { throwIfNoEntry: false, bigint: true });
      return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
    });
    return { ...action, touches: [...action.touches, ...reads], binding };
  },
);

/** Filters never run here, so a file that Git LFS or git-crypt manages would be stored raw. */
async function refuseFiltered(context: CallContext, names: string[]): Promise<void> {
  const args = ["check-attr", "-z", "--stdin", "filter"];
  const fields = (await repositoryOf(context).git.text(args, { input: names.join("\0") })).split("\0");
  const filtered = names.find((_, index) => !["unspecified", "unset"].includes(fields[index * 3 + 2] ?? ""));
  if (filtered) {
    throw new Refusal(
      "conflict",
      `${filtered} needs a git filter, and none runs here. Ask the owner to stage it.`,
    );
  }
}

const message = z
  .string()
  .trim()
  .min(1)
  .max(20_000)
  .refine((text) => !text.includes("\0"), "expected text without NUL characters");

export const gitCommit = builtin(z.strictObject({ message }), async (input, context) => {
  const staged = ["diff", "--cached", ...PLAIN_DIFF, "--no-relative"];
  const patch = await readGit(context, [...staged, "--full-index"]);
  if (patch === "") throw new Refusal("conflict", "Nothing is staged. Stage the changes first.");
  const { git } = repositoryOf(context);
  const branch = (await git.line("symbolic-ref", "--quiet", "--short", "HEAD")) ?? "a detached HEAD";
  const action = changingGit(context, `Commit to ${branch}?`, ["commit", `--message=${input.message}`]);
  return {
    ...action,
    detail: `$ ${action.detail}\n\n${patch.replace(/^index \w+\.\.\w+.*\n/gm, "")}`,
    detailFormat: "diff",
    binding: [patch, await git.text(["rev-parse", "--quiet", "--verify", "HEAD"], { mayBeEmpty: true })],
  };
});

export const gitBranch = builtin(
  z.strictObject({
    name: z
      .string()
      .max(200)
      .regex(/^\w[\w./-]*$/, "expected a name such as fix/login"),
  }),
  async ({ name }, context) =>
    changingGit(context, "Start a branch?", ["switch", "--no-track", `--create=${name}`]),
);
