// What git knows of a project, asked so that nothing in its configuration can run a program.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../../../../shared/http/errors.ts";
import { baseEnvironment } from "../../../agents/providers/environment.ts";
import { findProgram } from "../programs.ts";

const PATIENCE_MS = 20_000;
/** The first git that knows `safe.bareRepository`. */
const OLDEST_GIT = "2.38.0";

type Setting = [key: string, value: string];
type Environment = Record<string, string>;

const SAFE_SETTINGS: Setting[] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["core.quotePath", "false"],
  ["safe.bareRepository", "explicit"],
  ["commit.gpgSign", "false"],
  ["log.showSignature", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["submodule.recurse", "false"],
];

/** What a command keeps of the owner's own configuration, which a sandbox does not hold. */
const CARRIED = /^(user\.(name|email)|core\.(autocrlf|eol|excludesfile)|safe\.directory)$/;
/** Git has no one switch for these, so each is overridden with nothing. */
const PROGRAMS = /^(filter\..*|hook\..*\.event)$/s;

export interface Repository {
  program: string;
  top: string;
  /** Where its history lies: two folders for a linked worktree. */
  gitFolders: string[];
  /** For commands that only read names or settings, and so need no sandbox. */
  ask(args: string[], input?: string): Promise<string>;
  /** The variables under which any other git command runs. */
  environment(): Promise<Environment>;
}

export function splitNames(output: string): string[] {
  return output.split("\0").filter((name) => name !== "");
}

/** Undefined if the folder is in no repository. Throws if it is, and git cannot tell more. */
export async function openRepository(root: string): Promise<Repository | undefined> {
  if (!hasGitAbove(root)) return undefined;
  const program = findGit(root);
  const { HOME = "", XDG_CONFIG_HOME = join(HOME, ".config") } = baseEnvironment();
  const env = { HOME, XDG_CONFIG_HOME, ...variablesOf(SAFE_SETTINGS) };

  async function ask(args: string[], input = ""): Promise<string> {
    const child = Bun.spawn([program, ...args], {
      cwd: root,
      env,
      stdio: [Buffer.from(input), "pipe", "pipe"],
      timeout: PATIENCE_MS,
    });
    const [output, complaint, code] = await Promise.all([
      child.stdout.text(),
      child.stderr.text(),
      child.exited,
    ]);
    // Exit code 1 means that nothing matched.
    if (code <= 1) return output;
    const cause = complaint.trim().slice(0, 500) || "it took too long";
    throw new Refusal(
      "conflict",
      `Git cannot read this project (${cause}). Ask the owner to run git status.`,
    );
  }

  async function environment(): Promise<Environment> {
    const settings = splitNames(await ask(["config", "-z", "--list"])).flatMap(keptOrDisabled);
    const isolated = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    return { XDG_CONFIG_HOME, ...isolated, ...variablesOf([...settings, ...SAFE_SETTINGS]) };
  }

  const places = await ask(["rev-parse", "--show-toplevel", "--git-common-dir", "--git-dir"]);
  const [top = root, ...folders] = places.trimEnd().split("\n");
  const gitFolders = [...new Set(folders.map((folder) => resolve(root, folder)))];
  return { program, top, gitFolders, ask, environment };
}

function hasGitAbove(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && hasGitAbove(dirname(folder)));
}

const checked = new Set<string>();

function findGit(root: string): string {
  const program = findProgram("git", root);
  if (program && checked.has(program)) return program;
  const printed = program
    ? Bun.spawnSync([program, "--version"], { cwd: "/", env: {} }).stdout.toString()
    : "";
  const version = /\d+\.\d+\.\d+/.exec(printed)?.[0];
  if (!program || !version || Bun.semver.order(version, OLDEST_GIT) < 0) {
    throw new Refusal(
      "conflict",
      `This project needs git ${OLDEST_GIT} or later. Ask the owner to install it.`,
    );
  }
  checked.add(program);
  return program;
}

function keptOrDisabled(entry: string): Setting[] {
  const [key = "", ...lines] = entry.split("\n");
  if (CARRIED.test(key)) return [[key, lines.join("\n")]];
  if (!PROGRAMS.test(key)) return [];
  if (key.includes("\uFFFD")) {
    throw new Refusal(
      "conflict",
      "A filter in git's config has a name that is not text. The owner must remove it.",
    );
  }
  return [[key, key.endsWith(".required") ? "false" : ""]];
}

function variablesOf(settings: Setting[]): Environment {
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    LC_ALL: "C",
    GIT_PAGER: "cat",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    GIT_NO_LAZY_FETCH: "1",
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(pairs),
  };
}
