// Finds, configures and runs git for folders that an agent can write to. A repository's config can name
// programs (hooks, filters, a file monitor, transports), and none of them may run when Beckon looks at it.

import { type DisposableTempDir, mkdtempDisposable } from "node:fs/promises";
import { constants, getPriority, homedir, setPriority, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { clipMiddle } from "../../../shared/text/clip.ts";
import { ownersEnvironment } from "../processes/login-shell.ts";
import { findProgram, searchPath } from "../processes/programs.ts";
import { foldersOfProject } from "./project.ts";

export type GitSetting = [key: string, value: string];
export type GitEnvironment = Record<string, string>;

export interface GitOptions {
  /** The default is the project's folder. */
  cwd?: string;
  env?: GitEnvironment;
  input?: string | Uint8Array;
  maxBytes?: number;
  /** Accept exit code 1, by which many commands say that nothing matched. */
  mayBeEmpty?: boolean;
}

export interface GitOutput {
  bytes: Buffer;
  /** Git printed more than `maxBytes`, and was stopped. */
  truncated: boolean;
}

export type Git = ReturnType<typeof createGit>;

/** The first version that knows `safe.bareRepository`. */
const OLDEST_GIT = "2.38.0";
const NICENESS = 10;
const TIMEOUT_MS = 20_000;
const OUTPUT_BYTES = 32 * 1024 * 1024;

const SAFE_SETTINGS: GitSetting[] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["core.quotePath", "false"],
  // Otherwise ordinary project files, laid out like a `.git` folder, would be taken for a repository and its config.
  ["safe.bareRepository", "explicit"],
  ["commit.gpgSign", "false"],
  ["log.showSignature", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
  ["submodule.recurse", "false"],
];

/** A partial clone would otherwise fetch a missing object, through a command that the repository chooses. */
export const NO_TRANSPORTS: GitEnvironment = { GIT_ALLOW_PROTOCOL: "" };

/** For a job. Nobody is at the desk to answer a window that asks for a password. In English, git's failures can be explained. */
export const UNATTENDED: GitEnvironment = {
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  LANGUAGE: "en",
};

/** Filters, and hooks that are declared in config. Git has no single switch that turns these off. */
const PROGRAM_KEYS = /^(filter\..*|hook\..*\.event)$/s;

const checkedPrograms = new Set<string>();

/** The path of a git that is new enough and lies outside the project. Refuses if there is none. */
export function findGit(project?: string): string {
  const program = findProgram("git", project ? foldersOfProject(project) : []);
  if (program && (checkedPrograms.has(program) || isNewEnough(program))) {
    checkedPrograms.add(program);
    return program;
  }
  throw new Refusal(
    "conflict",
    `Beckon needs git ${OLDEST_GIT} or later on the relay's PATH, outside the project. Install or upgrade it.`,
  );
}

function isNewEnough(program: string): boolean {
  const { stdout } = Bun.spawnSync([program, "--version"], { cwd: "/", env: {} });
  const version = /\d+\.\d+\.\d+/.exec(stdout.toString())?.[0];
  return version !== undefined && Bun.semver.order(version, OLDEST_GIT) >= 0;
}

/** Git has just been found, so it is the folder that is missing, though the system's error names the program. */
function spawnGit(
  command: string[],
  options: Bun.Spawn.SpawnOptions<"ignore" | Buffer, "pipe", "pipe">,
): Bun.Subprocess<"ignore" | Buffer, "pipe", "pipe"> {
  try {
    return Bun.spawn(command, options);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw new Refusal(
      "conflict",
      `${options.cwd} is no longer there. Put it back, or choose another folder.`,
    );
  }
}

/** In a large repository git starts twenty threads, behind which the relay would wait for a processor. */
function lowerPriority(pid: number): void {
  try {
    setPriority(pid, Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
  } catch (error) {
    // It has ended already, or the system does not allow it. Either way git does its work.
    if (!hasCode(error, "ERR_SYSTEM_ERROR")) throw error;
  }
}

/**
 * Runs git for one project, with the safe settings and with pathspecs taken literally. That is enough for
 * commands that read only names, refs or config. A command that reads or writes a file's content also needs
 * `disabledPrograms` among its settings, as in `openScratchRepository`.
 */
export function createGit(
  project: string,
  defaults: { settings?: GitSetting[]; env?: GitEnvironment; signal?: AbortSignal } = {},
) {
  const program = findGit(project);
  const basics = basicEnvironment(project);

  async function run(args: string[], options: GitOptions = {}): Promise<GitOutput> {
    const { cwd = project, input, maxBytes = OUTPUT_BYTES, mayBeEmpty } = options;
    defaults.signal?.throwIfAborted();
    const child = spawnGit([program, ...args], {
      cwd,
      env: {
        ...basics,
        ...defaults.env,
        ...gitEnvironment(defaults.settings),
        ...options.env,
        ...NO_TRANSPORTS,
      },
      stdio: [input === undefined ? "ignore" : Buffer.from(input), "pipe", "pipe"],
      timeout: TIMEOUT_MS,
      signal: defaults.signal,
      maxBuffer: maxBytes,
    });
    lowerPriority(child.pid);
    const [stdout, stderr, code] = await Promise.all([
      child.stdout.bytes(),
      child.stderr.text(),
      child.exited,
    ]);
    const truncated = stdout.length > maxBytes;
    if (code === 0 || truncated || (code === 1 && mayBeEmpty)) {
      return {
        bytes: Buffer.from(stdout.buffer, stdout.byteOffset, Math.min(stdout.length, maxBytes)),
        truncated,
      };
    }
    defaults.signal?.throwIfAborted();
    const cause = child.signalCode ? `it took over ${TIMEOUT_MS / 1000} s` : clipMiddle(stderr.trim(), 500);
    throw new Refusal(
      "conflict",
      `Git could not read ${cwd}: ${cause}. Run \`git status\` there to see more.`,
    );
  }

  /** All that git printed. Refuses if that is too much, since a part could pass for the whole answer. */
  async function text(args: string[], options?: GitOptions): Promise<string> {
    const { bytes, truncated } = await run(args, options);
    if (!truncated) return bytes.toString();
    throw new Refusal("too_large", `git ${args[0]} printed too much for ${project}. Use a smaller folder.`);
  }

  /** The one line that git printed, or undefined if there is no such ref or setting. */
  async function line(...args: string[]): Promise<string | undefined> {
    return (await text(args, { mayBeEmpty: true })).trim() || undefined;
  }

  return {
    program,
    run,
    text,
    line,
    /** Undefined if the revision names no commit. */
    commitOf: (revision: string): Promise<string | undefined> =>
      line("rev-parse", "--quiet", "--verify", "--end-of-options", `${revision}^{commit}`),
    /** Every setting that applies in the project: the system's, the owner's and the repository's. */
    async config(): Promise<GitSetting[]> {
      return splitNames(await text(["config", "-z", "--list"])).map((entry) => {
        const [key = "", ...lines] = entry.split("\n");
        return [key, lines.join("\n")];
      });
    },
  };
}

/** What every git that Beckon starts needs, beside its settings. It finds the owner's config and ignore rules through HOME. */
export function basicEnvironment(project: string): GitEnvironment {
  const { GIT_CONFIG_GLOBAL } = ownersEnvironment();
  return {
    ...(GIT_CONFIG_GLOBAL && { GIT_CONFIG_GLOBAL }),
    PATH: searchPath(foldersOfProject(project)).join(delimiter),
    HOME: homedir(),
    GIT_LITERAL_PATHSPECS: "1",
  };
}

/** A temporary folder for an index, objects or a whole repository. */
export function scratchFolder(): Promise<DisposableTempDir> {
  return mkdtempDisposable(join(tmpdir(), "beckon-git-"));
}

/** Splits the output of a command that was given `-z`. A last name that was cut short is dropped. */
export function splitNames(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** The same as raw names, one at a time, for an output too long to split at once. */
export function* rawNamesIn(output: Buffer): Generator<string> {
  for (let from = 0, end = output.indexOf(0); end >= 0; from = end + 1, end = output.indexOf(0, from))
    yield output.toString("latin1", from, end);
}

/** Settings that override each filter and hook in `config` with nothing. */
export function disabledPrograms(config: GitSetting[]): GitSetting[] {
  const keys = config.map(([key]) => key).filter((key) => PROGRAM_KEYS.test(key));
  // Such a key cannot be written back byte for byte, so the override would miss it.
  if (keys.some((key) => key.includes("\uFFFD"))) {
    throw new Refusal(
      "conflict",
      "A filter or hook in this repository's config has a name that is not UTF-8. The owner must remove it.",
    );
  }
  return keys.map((key) => [key, key.endsWith(".required") ? "false" : ""]);
}

/** The variables that give any git process these settings and the safe ones. They outrank every config file. */
export function gitEnvironment(settings: GitSetting[] = []): GitEnvironment {
  return {
    XDG_CONFIG_HOME: ownersEnvironment().XDG_CONFIG_HOME ?? join(homedir(), ".config"),
    LC_ALL: "C",
    GIT_PAGER: "cat",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    GIT_NO_LAZY_FETCH: "1",
    ...configVariables([...settings, ...SAFE_SETTINGS]),
  };
}

/** The variables that give a git process these settings and no others. */
export function configVariables(settings: GitSetting[]): GitEnvironment {
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(pairs) };
}
