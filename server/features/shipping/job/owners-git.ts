// Git as it runs in the owner's terminal: with their settings, hooks, filters, signing and credentials.
import type { Remedy } from "../../../../shared/features/shipping.ts";
import { endOf } from "../../../../shared/text/clip.ts";
import { findGit, type GitEnvironment } from "../../../platform/git/git.ts";
import { workingTreeOf } from "../../../platform/git/project.ts";
import { Failure } from "./order.ts";

export type OwnersGit = ReturnType<typeof createOwnersGit>;

interface Options {
  env?: GitEnvironment;
  /** Latin-1, like the output of `read`. */
  input?: string;
  /** Accept exit code 1, by which a trial merge says that it has conflicts. */
  mayConflict?: boolean;
}

/** What git, ssh and gpg say, matched closely, since a hook's output comes the same way. The first match counts. */
const EXPLANATIONS: [RegExp, Remedy, string][] = [
  [
    /^fatal: (could not read (Username|Password)|Authentication failed)|: Permission denied \([a-z,-]+\)/m,
    "terminal",
    "The remote wants a password or a key's passphrase. Type it in a terminal.",
  ],
  [
    /^Host key verification failed/m,
    "terminal",
    "This machine does not know the server's key. Check it in a terminal.",
  ],
  [
    /^error: (gpg failed to sign|Load key |Enter passphrase)|^fatal: failed to write commit object/m,
    "terminal",
    "The commit could not be signed. If the key has a passphrase, type it in a terminal.",
  ],
  [
    /^ ! \[rejected\].*\((fetch first|non-fast-forward)\)/m,
    "update",
    "The remote has commits that this branch lacks, and nothing is forced. Update, then push again.",
  ],
  [/^ ! \[remote rejected\]/m, "agent", "The remote refused the push, for the reason above."],
  [
    /^(Author|Committer) identity unknown/m,
    "owner",
    "Git does not know who you are. Set user.name and user.email with `git config --global`.",
  ],
  [
    /^fatal: (unable to access|Could not read from remote|repository .* not found)/m,
    "owner",
    "The remote cannot be reached, or does not let this machine in. Check its address and the connection.",
  ],
  [
    /^(fatal|error): Unable to create .*\.lock'/m,
    "owner",
    "Another git is at work in this repository. Try again.",
  ],
];

function knownFailure(said: string): Failure | undefined {
  const [, remedy, message = ""] = EXPLANATIONS.find(([sign]) => sign.test(said)) ?? [];
  return remedy && new Failure(remedy, message);
}

/** Runs at the top of the working tree that holds `folder`. */
export function createOwnersGit(folder: string) {
  const program = findGit(folder);
  const top = workingTreeOf(folder) ?? folder;

  function spawn(args: string[], { env, input }: Options) {
    const stdin = input === undefined ? "ignore" : Buffer.from(input, "latin1");
    return Bun.spawnSync([program, ...args], { cwd: top, env: { ...process.env, ...env }, stdin });
  }

  return {
    folder,
    top,
    /** Shows what git prints. If it fails for no reason known here, `otherwise` says what that means. */
    async run(args: string[], otherwise: (said: string) => Failure, env?: GitEnvironment): Promise<void> {
      const git = Bun.spawn([program, ...args], {
        cwd: top,
        env: { ...process.env, ...env },
        stdio: ["inherit", "inherit", "pipe"],
      });
      let said = "";
      const copied = (async (): Promise<void> => {
        for await (const text of git.stderr.pipeThrough(new TextDecoderStream())) {
          process.stderr.write(text);
          said = endOf(said + text, 4000);
        }
      })();
      const code = await git.exited;
      // What a hook left in the background, or a shared SSH connection, may hold the pipe open.
      await Promise.race([copied, new Promise((resolve) => setTimeout(resolve, 500).unref())]);
      if (git.signalCode) throw new Failure("owner", "Git was stopped before it had finished.");
      if (code !== 0) throw knownFailure(said) ?? otherwise(said);
    },
    /** Quietly. The output is Latin-1, which carries a name that is not UTF-8 without loss. */
    read(args: string[], options: Options = {}): string {
      const { stdout, stderr, exitCode } = spawn(args, options);
      if (exitCode === 0 || (exitCode === 1 && options.mayConflict)) return stdout.toString("latin1");
      const said = stderr.toString().trim();
      throw knownFailure(said) ?? new Failure("agent", `git ${args[0]} failed: ${said}`);
    },
    /** For a question to which git says no by failing. */
    ask(...args: string[]): string | undefined {
      const { stdout, exitCode } = spawn(args, {});
      return exitCode === 0 ? stdout.toString().replace(/\n$/, "") : undefined;
    },
  };
}
