// Where Claude's own settings are, and what they say that Beckon must know.
import { join } from "node:path";
import { projectOf } from "../../../platform/git/project.ts";
import { findSettings, type SettingsFile, withAncestors } from "../folder-settings.ts";
import { type Environment, inHome } from "../profile.ts";

export const MANAGED_FOLDERS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];

export function claudeFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR ?? inHome(env, ".claude");
}

/** The owner's, the project's and an administrator's. Each file's `programs` are the lines that it has under `keys`. */
export function settingsOf(env: Environment, cwd: string, keys: string[]): SettingsFile[] {
  const projects = [...withAncestors(cwd), projectOf(cwd)].map((folder) => join(folder, ".claude"));
  const folders = new Set([claudeFolder(env), inHome(env, ".claude"), ...projects, ...MANAGED_FOLDERS]);
  return findSettings([...folders], [{ files: "{managed-,remote-,}settings{,.local}.json", keys }]);
}

/** Beckon's hook does not run if hooks are turned off, or may be, for all that can be read. */
export function runsHooks(env: Environment, cwd: string): boolean {
  return settingsOf(env, cwd, ["disableAllHooks", "allowManagedHooksOnly"]).every(
    ({ programs }) => programs.length === 0,
  );
}
