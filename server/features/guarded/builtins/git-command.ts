// Runs git for the built-in git tools. Git sees the whole working tree, so each tool must filter what it
// returns.
import { join, relative } from "node:path";
import * as z from "zod";
import { Refusal } from "../../../../shared/http/errors.ts";
import { endOf } from "../../../../shared/text/clip.ts";
import { expandTilde } from "../../../platform/config/home.ts";
import { isInside } from "../../../platform/files/confine.ts";
import { NO_TRANSPORTS } from "../../../platform/git/git.ts";
import { isolatedEnvironment, type Repository } from "../../../platform/git/repository.ts";
import { enforcementIn, type ToolAction } from "../action.ts";
import type { CallContext } from "../call-context.ts";
import { commandLine } from "../commands/argv.ts";
import { type Exit, runProcess } from "../commands/process.ts";
import { commandEnvironment, confined, type Mount } from "../commands/sandbox.ts";
import type { ResolvedPath } from "../paths/project.ts";
import { pathField } from "./files.ts";

const TIMEOUT_SECONDS = 120;

/** Refuses ranges, and colons, because `HEAD:.env` would read a file without a check of its path. */
export const refField = z
  .string()
  .max(200)
  .regex(/^\w(?!.*\.\.)[\w./~^@{}+-]*$/, "expected a branch, tag or commit, such as HEAD~1");

export const pathsField = z.array(pathField).max(200).default([]).describe("Only these files or folders");

/** Options for a patch that runs none of the repository's programs and shows no content from other paths. */
export const PLAIN_DIFF = [
  ...["--no-ext-diff", "--no-textconv", "--no-color", "--no-renames"],
  ...["--submodule=short", "--ignore-submodules=dirty"],
];

export function repositoryOf({ project }: CallContext): Repository {
  if (project.repository) return project.repository;
  throw new Refusal("conflict", project.gitProblem ?? "This project is not in a git repository.");
}

export async function runGit(
  context: CallContext,
  args: string[],
  access: "read" | "write" = "read",
): Promise<Exit> {
  const repository = repositoryOf(context);
  const { root } = context.project;
  const env = {
    ...commandEnvironment(root, false),
    ...(await isolatedEnvironment(repository)),
    ...NO_TRANSPORTS,
  };
  const mounts: Mount[] = [
    ...[repository.top, await ignoreFileOf(repository, env)].map((path): Mount => ({ access: "read", path })),
    ...repository.gitFolders.map((path) => ({ access, path })),
  ];
  const command = {
    argv: [repository.git.program, ...args],
    cwd: root,
    env,
    timeoutSeconds: TIMEOUT_SECONDS,
  };
  return runProcess(confined(command, { mounts, network: false }, context), context);
}

async function ignoreFileOf({ git }: Repository, env: Record<string, string>): Promise<string> {
  const configured = expandTilde((await git.line("config", "core.excludesFile")) ?? "");
  return configured.startsWith("/") ? configured : join(env.XDG_CONFIG_HOME ?? "/", "git", "ignore");
}

/** What git printed. Refuses with git's own message if it fails. */
export async function readGit(context: CallContext, args: string[]): Promise<string> {
  const { code, stdout, output, overflowed } = await runGit(context, args);
  if (code !== 0) throw new Refusal("conflict", `git ${args[0]} failed: ${endOf(output.trim(), 2000)}`);
  if (overflowed) throw new Refusal("too_large", `git ${args[0]} printed too much. Name fewer paths.`);
  return stdout;
}

/** Makes git refuse anything but a commit. A blob's id would show a file's content without a check of its path. */
export function asCommit(ref: string): string {
  return `${ref}^{commit}`;
}

export interface GitPaths {
  targets: ResolvedPath[];
  /** Relative to the root, with links unresolved, because git tracks a link and not its target. */
  names: string[];
  pathspecs: string[];
}

export async function gitPaths({ project }: CallContext, paths: string[]): Promise<GitPaths> {
  const targets = await Promise.all(paths.map(project.locate));
  const outside = targets.find(({ given }) => !isInside(project.root, given));
  if (outside)
    throw new Refusal("invalid_input", `${outside.given} is outside the project. Name a path in it.`);
  const names = targets.map(({ given }) => relative(project.root, given) || ".");
  return { targets, names, pathspecs: names.length > 0 ? names.map(literal) : ["."] };
}

function literal(name: string): string {
  return `:(literal)${name}`;
}

/** The fields of an action that describe a git command on the card and in the log. */
export function showingGit(
  context: CallContext,
  question: string,
  args: string[],
): Omit<ToolAction, "touches" | "run"> {
  repositoryOf(context);
  const line = commandLine(["git", ...args]);
  return {
    question,
    summary: line,
    target: { words: ["git", ...args] },
    detail: line,
    detailFormat: "command",
    enforcement: enforcementIn(context.sandbox),
  };
}
