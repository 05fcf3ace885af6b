// Runs git in a folder that an agent can write to. The repository's configuration may name programs
// (filters, hooks, diff drivers, a file monitor, transports), and none of them may run.
import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rm, stat, utimes } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileLimits } from "../../../shared/features/files.ts";
import { hasCode, Refusal } from "../../../shared/http/errors.ts";
import { checkFolder } from "../files/folders.ts";
import { workingTreeOf } from "./project.ts";

export interface GitOutput {
  bytes: Buffer;
  /** There was more than `maxBytes`. */
  truncated: boolean;
}

interface RunOptions {
  input?: Uint8Array;
  maxBytes?: number;
  /** Exit code 1 is an answer, not a failure. */
  mayBeEmpty?: boolean;
}

/** Its index and new objects are scratch copies, so the repository is never written to or locked. */
export interface Repository extends AsyncDisposable {
  git(args: string[], options?: RunOptions): Promise<GitOutput>;
}

type Environment = Record<string, string | undefined>;
type Setting = [key: string, value: string];

const TIMEOUT_MS = 20_000;
const OUTPUT_BYTES = 32 * 1024 * 1024;

const SETTINGS: Setting[] = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["core.splitIndex", "false"],
  ["core.safecrlf", "false"],
  ["core.bigFileThreshold", String(fileLimits.comparedBytes)],
  ["diff.autoRefreshIndex", "true"],
  ["diff.suppressBlankEmpty", "false"],
];

/** Undefined if the folder is in no repository's working tree. */
export async function openRepository(folder: string): Promise<Repository | undefined> {
  checkFolder(folder);
  const places = await findPlaces(folder);
  if (!places) return undefined;
  const settings = [...SETTINGS, ...(await disabledPrograms(folder))];

  const scratch = await mkdtemp(join(tmpdir(), "beckon-git-"));
  const dispose = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  const env = {
    ...environment(settings),
    GIT_INDEX_FILE: join(scratch, "index"),
    GIT_OBJECT_DIRECTORY: join(scratch, "objects"),
    // Quoted, since a colon would otherwise begin a second path.
    GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${places.objects.replace(/["\\]/g, "\\$&")}"`,
  };
  try {
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    await copyIndex(places.index, env.GIT_INDEX_FILE);
  } catch (error) {
    await dispose();
    throw error;
  }
  return { git: (args, options) => run(folder, env, args, options), [Symbol.asyncDispose]: dispose };
}

/** Those of these absolute paths that an ignore rule in `top` matches, tracked or not. It need not be a repository. */
export async function ignoredAmong(top: string, paths: string[]): Promise<Set<string>> {
  if (workingTreeOf(top) === top) return checkIgnore(top, paths, {});
  if (!paths.some((path) => hasIgnoreFile(top, dirname(path)))) return new Set();
  const scratch = await mkdtemp(join(tmpdir(), "beckon-git-"));
  try {
    await run(scratch, environment(SETTINGS), ["init", "--quiet", "--template="]);
    return await checkIgnore(top, paths, { GIT_DIR: join(scratch, ".git"), GIT_WORK_TREE: top });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function hasIgnoreFile(top: string, folder: string): boolean {
  return (
    existsSync(join(folder, ".gitignore")) ||
    (folder.length > top.length && hasIgnoreFile(top, dirname(folder)))
  );
}

async function checkIgnore(top: string, paths: string[], places: Environment): Promise<Set<string>> {
  const input = Buffer.from(paths.map((path) => `./${relative(top, path)}`).join("\0"));
  // This command refuses literal pathspecs. The leading "./" keeps a name from being read as magic.
  const env = { ...environment(SETTINGS), ...places, GIT_LITERAL_PATHSPECS: "0" };
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  return new Set(
    namesIn(await run(top, env, args, { input, mayBeEmpty: true })).map((name) => join(top, name)),
  );
}

export async function trackedIn(folder: string): Promise<string[]> {
  return namesIn(await run(folder, environment(SETTINGS), ["ls-files", "-z"]));
}

function namesIn({ bytes }: GitOutput): string[] {
  return bytes.toString().split("\0").slice(0, -1);
}

async function findPlaces(folder: string): Promise<{ index: string; objects: string } | undefined> {
  const args = ["rev-parse", "--is-inside-work-tree", "--git-path", "index", "--git-path", "objects"];
  try {
    const { bytes } = await run(folder, environment(SETTINGS), args);
    const [inside, index = "", objects = ""] = bytes.toString().split("\n");
    return inside === "true"
      ? { index: resolve(folder, index), objects: resolve(folder, objects) }
      : undefined;
  } catch (error) {
    if (error instanceof Refusal && error.message.includes("not a git repository")) return undefined;
    throw error;
  }
}

/** Git has no one switch for filters, or for hooks declared in its config, so each is overridden with nothing. */
async function disabledPrograms(folder: string): Promise<Setting[]> {
  const args = ["config", "-z", "--name-only", "--get-regexp", "^(filter\\..*|hook\\..*\\.event)$"];
  const keys = (await run(folder, environment(SETTINGS), args, { mayBeEmpty: true })).bytes.toString();
  if (keys.includes("\uFFFD")) {
    throw new Refusal(
      "conflict",
      "A filter or hook in this repository's config has a name that is not text. Remove it.",
    );
  }
  return keys
    .split("\0")
    .filter((key) => key !== "")
    .map((key) => [key, key.endsWith(".required") ? "false" : ""]);
}

/** Git rereads files that are as new as the index, so the copy must not look newer. */
async function copyIndex(from: string, to: string): Promise<void> {
  try {
    const { atime, mtime } = await stat(from);
    await copyFile(from, to);
    await utimes(to, atime, mtime);
  } catch (error) {
    const isNewRepository = hasCode(error, "ENOENT");
    if (!isNewRepository) throw error;
  }
}

/** HOME stays for the owner's own ignore rules. */
function environment(settings: Setting[]): Environment {
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
  const overrides = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    PATH,
    HOME,
    XDG_CONFIG_HOME,
    LC_ALL: "C",
    GIT_LITERAL_PATHSPECS: "1",
    // A partial clone would fetch a missing object, through a command of the repository's choosing.
    GIT_ALLOW_PROTOCOL: "",
    GIT_NO_LAZY_FETCH: "1",
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(overrides),
  };
}

let usableGit: string | undefined;

/** An older git ignores settings in the environment, and would run the repository's programs. */
function findGit(): string {
  if (usableGit) return usableGit;
  const program = Bun.which("git");
  const printed = program ? Bun.spawnSync([program, "--version"], { env: environment([]) }).stdout : "";
  const version = /\d+\.\d+\.\d+/.exec(printed.toString())?.[0];
  if (!program || !version || Bun.semver.order(version, "2.36.0") < 0) {
    throw new Refusal(
      "conflict",
      "Changes needs git 2.36 or later on the relay's PATH. Install or upgrade it.",
    );
  }
  usableGit = program;
  return program;
}

async function run(
  cwd: string,
  env: Environment,
  args: string[],
  options: RunOptions = {},
): Promise<GitOutput> {
  const { input, maxBytes = OUTPUT_BYTES, mayBeEmpty } = options;
  const child = Bun.spawn([findGit(), ...args], {
    cwd,
    env,
    stdio: [input ?? "ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
    maxBuffer: maxBytes,
  });
  const [output, complaint, code] = await Promise.all([
    child.stdout.bytes(),
    child.stderr.text(),
    child.exited,
  ]);
  const truncated = output.length > maxBytes;
  if (code === 0 || truncated || (code === 1 && mayBeEmpty)) {
    return { bytes: Buffer.from(output).subarray(0, maxBytes), truncated };
  }
  const cause = child.signalCode ? `it took over ${TIMEOUT_MS / 1000} s` : complaint.trim().slice(-500);
  throw new Refusal("conflict", `Git could not read ${cwd}: ${cause}. Run \`git status\` there to see more.`);
}
