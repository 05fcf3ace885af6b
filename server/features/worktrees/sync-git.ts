// Runs git and waits for it: in the relay for a few questions about refs, and in a job for all its work.
import { Refusal } from "../../../shared/http/errors.ts";
import { clipMiddle } from "../../../shared/text/clip.ts";
import {
  basicEnvironment,
  disabledPrograms,
  findGit,
  type GitEnvironment,
  type GitSetting,
  gitEnvironment,
  NO_TRANSPORTS,
  splitNames,
} from "../../platform/git/git.ts";

export type SyncGit = ReturnType<typeof createSyncGit>;

/** Hooks are off, and nothing is fetched, unless `env` says otherwise. */
export function createSyncGit(cwd: string, env: GitEnvironment = {}, timeout?: number) {
  const program = findGit(cwd);
  const whole = { ...basicEnvironment(cwd), ...gitEnvironment(), ...NO_TRANSPORTS, ...env };

  function spawn(args: string[]): { output: string; code: number | null; cause: string } {
    const { stdout, stderr, exitCode, signalCode } = Bun.spawnSync([program, ...args], {
      cwd,
      env: whole,
      timeout,
    });
    const cause = clipMiddle(stderr.toString().trim(), 600) || `it ended with ${signalCode ?? exitCode}`;
    return { output: stdout.toString(), code: exitCode, cause };
  }

  function text(...args: string[]): string {
    const { output, code, cause } = spawn(args);
    if (code !== 0) throw new Refusal("conflict", `git ${args[0]} failed in ${cwd}: ${cause}`);
    return output;
  }

  /** For a question to which git says no by failing. */
  function ask(...args: string[]): string | undefined {
    const { output, code } = spawn(args);
    return code === 0 ? output.replace(/\n$/, "") : undefined;
  }

  return {
    /** For a caller that streams. */
    launch: { program, cwd, env: whole },
    text,
    ask,
    line: (...args: string[]): string => text(...args).replace(/\n$/, ""),
    /** For a command that is given `-z`. */
    names: (...args: string[]): string[] => splitNames(text(...args)),
    commitOf: (revision: string): string | undefined =>
      ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`),
    isAncestor: (older: string, newer: string): boolean =>
      ask("merge-base", "--is-ancestor", older, newer) !== undefined,
    /** Git's folder for this working tree. */
    ownFolder: (): string => text("rev-parse", "--absolute-git-dir").slice(0, -1),
    /** Undefined if HEAD is detached. */
    branch: (): string | undefined => ask("symbolic-ref", "--quiet", "HEAD")?.replace("refs/heads/", ""),
  };
}

/** A git that runs nothing that the repository names. */
export function inertGit(cwd: string, env: GitEnvironment = {}, settings: GitSetting[] = []): SyncGit {
  const keys = createSyncGit(cwd, env).names("config", "-z", "--list", "--name-only");
  const disabled = disabledPrograms(keys.map((key) => [key, ""]));
  return createSyncGit(cwd, { ...env, ...gitEnvironment([...settings, ...disabled]) });
}
