// Claude's sandbox: hiding Beckon's home in it, and keeping git usable there.
import { lstatSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { readText } from "../../../platform/files/text-file.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { createGit } from "../../../platform/git/git.ts";
import { workingTreeOf } from "../../../platform/git/project.ts";
import type { DriverOptions, HiddenHome } from "../driver.ts";
import { type Environment, inHome } from "../profile.ts";

/**
 * So that a command cannot make one of these, the sandbox puts a device in the place of each that is missing, and of
 * several in `.claude`. `git add -A` fails on a device unless it is ignored.
 */
const MASKED =
  ".bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc".split(
    " ",
  );

export async function setUpSandbox(options: DriverOptions, home: HiddenHome) {
  const { launch, cwd, attachments, mustAsk } = options;
  const ignoreFile = join(launch.folder, "git-ignore", Bun.SHA256.hash(cwd, "hex").slice(0, 16));
  const tree = workingTreeOf(cwd);
  const ownersFile = tree && (await ownersIgnoreFile(cwd, launch.env));

  /** A masked name is ignored only for as long as nothing real has it, so call this before each command. */
  function updateIgnoreFile(): void {
    if (!tree || !ownersFile) return;
    const rule = (path: string): string => `/${relative(tree, join(cwd, path)).replace(/[\\*?[ ]/g, "\\$&")}`;
    const inClaude = lstatSync(join(cwd, ".claude"), { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(join(cwd, ".claude")).map((name) => join(".claude", name))
      : [];
    const lines = [
      ...MASKED.filter((name) => !isReal(join(cwd, name))).map(rule),
      `${rule(".claude")}/*`,
      ...inClaude.filter((path) => isReal(join(cwd, path))).map((path) => `!${rule(path)}`),
      // Git takes one such file, and the last line that matches wins.
      readText(ownersFile),
    ];
    writeAtomically(ignoreFile, lines.join("\n"));
  }

  updateIgnoreFile();
  const hidden = [home.root, home.sockets];
  // Its shell functions for `grep` and `find` run its own program, and come from a file in its configuration folder.
  const snapshots = join(launch.env.CLAUDE_CONFIG_DIR ?? inHome(launch.env, ".claude"), "shell-snapshots");
  const allowRead = [home.agents, snapshots, ignoreFile, attachments ?? []].flat();
  return {
    settings: {
      enabled: true,
      failIfUnavailable: true,
      autoAllowBashIfSandboxed: !mustAsk,
      filesystem: { denyRead: hidden, denyWrite: hidden, allowRead },
    },
    env: tree ? withGitSetting(launch.env, "core.excludesFile", ignoreFile) : {},
    updateIgnoreFile,
  };
}

/** While a command runs, each mask is an empty file when seen from outside. */
function isReal(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && (stats.isDirectory() || stats.size > 0);
}

async function ownersIgnoreFile(cwd: string, env: Environment): Promise<string> {
  const folder = env.XDG_CONFIG_HOME ?? inHome(env, ".config");
  const git = createGit(cwd, { env: { XDG_CONFIG_HOME: folder } });
  const named = await git.text(["config", "--path", "core.excludesFile"], { mayBeEmpty: true });
  return named.trim() || join(folder, "git", "ignore");
}

function withGitSetting(env: Environment, key: string, value: string): Environment {
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: String(index + 1),
    [`GIT_CONFIG_KEY_${index}`]: key,
    [`GIT_CONFIG_VALUE_${index}`]: value,
  };
}
