// What the owner has chosen for each project: its rules, who decides on its commands, and its last mode.
import { basename, isAbsolute } from "node:path";
import type { CommandPolicy, Project, ProjectPolicy, Rule } from "../../../shared/approvals/projects.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { projectOf } from "../../platform/git/project.ts";
import { createHook } from "../../platform/hook.ts";
import type { CommandSender } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { createRules } from "./rules.ts";

export type Projects = ReturnType<typeof createProjects>;

/** Each `cwd` here is a conversation's: a real path, or `owner/name#branch` for an agent that works elsewhere. */
export function createProjects(store: Store, events: EventLog) {
  const write = events.listWriter("projects");
  const changed = createHook<[by: CommandSender]>();
  const rules = createRules(store, events, changed.run);

  function at(path: string): Project {
    const row = store.get<Pick<Project, "commands" | "mode">>(
      "SELECT commands, mode FROM projects WHERE path = ?",
      path,
    );
    return { path, name: basename(path) || path, commands: "ask", mode: "agent", ...row };
  }

  function set(cwd: string, column: "commands" | "mode", value: string): void {
    write(
      `INSERT INTO projects (path, ${column}) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET ${column} = ?2 WHERE ${column} != ?2`,
      ...[pathOf(cwd), value],
    );
  }

  function withRules(cwd: string): { project: Project; allowRules: Rule[]; denyRules: Rule[] } {
    const path = pathOf(cwd);
    return { project: at(path), allowRules: rules.allowing(path), denyRules: rules.denying([cwd, path]) };
  }

  return {
    rules,
    /** Rules or `commands` have changed somewhere. It runs inside the transaction. */
    onChange: changed.add,
    of: (cwd: string): Project => at(pathOf(cwd)),
    withRules,
    policyOf(cwd: string): ProjectPolicy {
      const { project, allowRules, denyRules } = withRules(cwd);
      const patternsOf = (some: Rule[]) => some.map(({ pattern }) => ({ pattern }));
      return {
        commands: project.commands,
        denyRules: patternsOf(denyRules),
        allowRules: project.commands === "reviewer" ? patternsOf(allowRules) : undefined,
      };
    },
    /** Those of `folders` first, then every other for which something is set. */
    list(folders: string[]): Project[] {
      const stored = store.all<{ path: string }>(
        "SELECT path FROM projects WHERE commands != 'ask' UNION SELECT project FROM rules",
      );
      return [...new Set([...folders.map(pathOf), ...stored.map(({ path }) => path)])].map(at);
    },
    setCommands: (cwd: string, commands: CommandPolicy, by: CommandSender): void =>
      store.commit(() => {
        set(cwd, "commands", commands);
        changed.run(by);
      }),
    rememberMode: (cwd: string, mode: Mode): void => set(cwd, "mode", mode),
  };
}

function pathOf(cwd: string): string {
  return isAbsolute(cwd) ? projectOf(cwd) : withoutBranch(cwd);
}

/** `owner/name#branch` becomes `owner/name`. In a folder's path, `#` is an ordinary character. */
export function withoutBranch(cwd: string): string {
  return isAbsolute(cwd) ? cwd : cwd.replace(/#.*/s, "");
}
