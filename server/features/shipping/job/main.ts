// The program of a git job. It runs in the conversation's folder, and its argument is a scratch folder that holds its order.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { remedies } from "../../../../shared/features/shipping.ts";
import { messageOf } from "../../../../shared/http/errors.ts";
import { abortMerge } from "./abort-merge.ts";
import { mergeHere, push, update } from "./branch.ts";
import { commit } from "./commit.ts";
import { Failure, type Order, type Step } from "./order.ts";
import { createOwnersGit, type OwnersGit } from "./owners-git.ts";

async function carryOut(git: OwnersGit, step: Step, scratch: string): Promise<void> {
  switch (step.do) {
    case "commit":
      return commit(git, step, scratch);
    case "push":
      return push(git, step);
    case "update":
      return update(git, step);
    case "abort_merge":
      return abortMerge(git, scratch);
    case "merge_here":
      return mergeHere(git, step);
    case "open":
      return (await import("./pull-request.ts")).openPullRequest(git, step);
    case "merge_request":
      return (await import("./pull-request.ts")).mergePullRequest(git, step);
  }
}

const [scratch = ""] = process.argv.slice(2);
try {
  const { step, terminal }: Order = JSON.parse(readFileSync(join(scratch, "order.json"), "utf8"));
  // GnuPG asks for a passphrase on the terminal that this names.
  if (terminal) process.env.GPG_TTY = Bun.spawnSync(["tty"], { stdin: "inherit" }).stdout.toString().trim();
  await carryOut(createOwnersGit(process.cwd()), step, scratch);
} catch (error) {
  process.stderr.write(`\n${messageOf(error).replaceAll("\n", " ")}\n`);
  process.exitCode = remedies[error instanceof Failure ? error.remedy : "owner"];
}
// Something that git started may still hold a pipe open.
process.exit();
