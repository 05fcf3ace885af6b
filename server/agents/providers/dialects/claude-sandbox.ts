// Claude's sandbox: hiding Beckon's home in it, and keeping git usable there.

import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isInside, realPathOf } from "../../../platform/files/confine.ts";
import { readText } from "../../../platform/files/text-file.ts";
import { writeAtomically } from "../../../platform/files/write-atomically.ts";
import { createGit } from "../../../platform/git/git.ts";
import { projectOf, workingTreeOf } from "../../../platform/git/project.ts";
import { findRepository } from "../../../platform/git/repository.ts";
import type { DriverOptions, HiddenHome } from "../driver.ts";
import { type Environment, inHome } from "../profile.ts";
import { claudeFolder, MANAGED_FOLDERS, settingsOf } from "../profiles/claude-settings.ts";

/**
 * So that a command cannot make one of these, the sandbox puts a device in the place of each that is missing, and of
 * several in `.claude`. `git add -A` fails on a device unless it is ignored.
 */
const MASKED = [
  ...[".bash_profile", ".bashrc", ".profile", ".zprofile", ".zshrc"],
  ...[".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".ripgreprc", ".vscode"],
];

export async function setUpSandbox(options: DriverOptions, home: HiddenHome) {
  const { launch, cwd, attachments, mustAsk } = options;
  const ignoreFile = join(launch.folder, "git-ignore", Bun.SHA256.hash(cwd, "hex").slice(0, 16));
  const tree = workingTreeOf(cwd);
  const ownersFile = tree && resolve(tree, await ownersIgnoreFile(cwd, launch.env));

  const hidden = [home.root, home.sockets];
  // A repository's config can name any file as its ignore list, and the copy can be read in the sandbox.
  const isHidden = (path: string): boolean =>
    hidden.some((folder) => isInside(folder, realPathOf(path) ?? path));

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
      isHidden(ownersFile) ? "" : readText(ownersFile),
    ];
    writeAtomically(ignoreFile, lines.join("\n"));
  }

  updateIgnoreFile();
  // Its shell functions for `grep` and `find` run its own program, and come from a file in its configuration folder.
  const snapshots = join(claudeFolder(launch.env), "shell-snapshots");
  const allowRead = [home.agents, snapshots, ignoreFile, attachments ?? []].flat();
  const git =
    tree && tree !== cwd && projectOf(cwd) !== cwd ? await gitWrites(cwd) : { allowWrite: [], denyWrite: [] };
  return {
    settings: {
      enabled: true,
      failIfUnavailable: true,
      autoAllowBashIfSandboxed: !mustAsk,
      filesystem: {
        denyRead: hidden,
        allowRead,
        allowWrite: git.allowWrite,
        denyWrite: [...hidden, ...git.denyWrite],
      },
    },
    env: tree ? withGitSetting(launch.env, "core.excludesFile", ignoreFile) : {},
    updateIgnoreFile,
  };
}

/** What a commit from a subfolder must write. At the top of a working tree, Claude sees to this itself. */
async function gitWrites(cwd: string): Promise<{ allowWrite: string[]; denyWrite: string[] }> {
  const [common, own] = (await findRepository(cwd))?.gitFolders ?? [];
  // Claude guards the hooks and config of a `.git` above it, but not those that a linked worktree shares.
  if (!common || !own) return { allowWrite: common ? [common] : [], denyWrite: [] };
  return {
    allowWrite: [own, ...["objects", "refs", "logs"].map((name) => join(common, name))],
    denyWrite: ["commondir", "gitdir", "config.worktree"].map((name) => join(own, name)),
  };
}

/** With any of these, Claude may ask about a command for the owner's own reasons, or run it outside the sandbox. */
const OWN_SAY = ["sandbox.excludedCommands", "permissions.ask", "permissions.deny", "hooks.PreToolUse"];
/** An administrator's settings outrank Beckon's, and not all of them can be read here. */
const MANAGED_PREFERENCES = "/Library/Managed Preferences/com.anthropic.claudecode.plist";

/**
 * In its sandbox Claude still asks about a command that it cannot analyse, such as a loop. This says whether that is all
 * there can be to the request. It also asks before it removes the whole folder, so a removal never passes here.
 */
export function onlyNeedsSandbox(command: string, { launch, cwd, sandbox }: DriverOptions): boolean {
  if (!sandbox || /\brm(dir)?\b/.test(command)) return false;
  const managed = [
    ...MANAGED_FOLDERS,
    MANAGED_PREFERENCES,
    join(claudeFolder(launch.env), "remote-settings.json"),
  ];
  if (managed.some(existsSync)) return false;
  const lines = settingsOf(launch.env, cwd, OWN_SAY).flatMap(({ programs }) => programs);
  return lines.every((line) => /^permissions\.\w+: (Read|Edit|Write|Web|mcp__)/.test(line));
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
