// A program, run as a job: makes a repository in a scratch folder, and only then gives that its real name.
// If it fails, its last line gives the cause and the remedy.

import { chmodSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { hasCode, messageOf } from "../../../shared/http/errors.ts";
import { endOf } from "../../../shared/text/clip.ts";
import { statsAt } from "../../platform/files/stats.ts";
import { createGit, findGit } from "../../platform/git/git.ts";

const EXPLANATIONS: [RegExp, string][] = [
  [/No space left|quota exceeded/i, "The disk is full. Free some space, and try again."],
  [
    /Host key verification failed/,
    "This machine does not know the server's key, or the key has changed. Connect to it once with `ssh` in a terminal there, or use its https address.",
  ],
  [
    /Permission denied \(|Too many authentication failures/,
    "The server accepted none of this machine's SSH keys. Give it your public key, load a key that has a passphrase with `ssh-add`, or use the https address.",
  ],
  [
    /could not read (Username|Password)|Authentication failed|returned error: 40[13]/,
    "The server wants a sign-in that this machine lacks, or has no such repository. Check the address, then sign git in there (as with `gh auth login`) or put a token in the address.",
  ],
  [
    /Could not resolve|Failed to connect|Connection (refused|timed out)|unreachable|unable to (connect|look up)/i,
    "The server cannot be reached from this machine. Check the address and its connection.",
  ],
  [
    /certificate/i,
    "This machine does not trust the server's certificate. Check the address, or set git's `http.sslCAInfo`.",
  ],
  [
    /not found|does not exist|not appear to be a git repo|is this a git repo/i,
    "There is no repository at that address, or you have no access to it. Check the address.",
  ],
];
const UNEXPLAINED = "Git could not clone it. Mend what its output names, and try again.";

async function clone(url: string, into: string): Promise<void> {
  const git = Bun.spawn([findGit(), "clone", "--progress", "--", url, into], {
    stdio: ["ignore", "inherit", "pipe"],
  });
  let said = "";
  for await (const text of git.stderr.pipeThrough(new TextDecoderStream())) {
    // Git's first line names the scratch folder, which means nothing to the owner.
    process.stderr.write(text.replace(`Cloning into '${into}'...\n`, ""));
    said = endOf(said + text, 4000);
  }
  if ((await git.exited) === 0) return;
  throw new Error(EXPLANATIONS.find(([sign]) => sign.test(said))?.[1] ?? UNEXPLAINED);
}

/** Worktrees need a commit. Where the owner has set no identity, Beckon's stands in, for this commit only. */
async function initialize(folder: string): Promise<void> {
  mkdirSync(folder);
  const git = createGit(folder);
  await git.run(["init", `--initial-branch=${(await git.line("config", "init.defaultBranch")) ?? "main"}`]);
  const name = (await git.line("config", "user.name")) ?? "Beckon";
  const email = (await git.line("config", "user.email")) ?? "beckon@localhost";
  const identity = ["-c", `user.name=${name}`, "-c", `user.email=${email}`];
  await git.run([...identity, "commit", "--allow-empty", "--message=Start the project"]);
}

/** A rename replaces an empty folder, and fails for any other. */
function putInPlace(scratch: string, folder: string): void {
  const empty = statsAt(folder);
  if (empty?.isDirectory()) chmodSync(scratch, empty.mode);
  try {
    renameSync(scratch, folder);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST", "ENOTDIR")) throw error;
    throw new Error(`Something else has made ${folder} meanwhile, and was left alone. Choose another name.`);
  }
}

const [scratch, folder, url] = process.argv.slice(2);
if (!scratch || !folder) throw new Error("Name the scratch folder and the folder to make.");
try {
  await (url ? clone(url, scratch) : initialize(scratch));
  putInPlace(scratch, folder);
} catch (error) {
  console.error(`\n${messageOf(error).replaceAll("\n", " ")}`);
  rmSync(scratch, { recursive: true, force: true });
  process.exitCode = 1;
}
