// The owner's standing rules. They are kept here and nowhere else, so no agent's settings or repository can hold one.
import { tidyPattern } from "../../../shared/approvals/patterns.ts";
import type { Rule } from "../../../shared/approvals/projects.ts";
import { Refusal } from "../../../shared/http/errors.ts";
import { limits } from "../../../shared/http/limits.ts";
import { isInside } from "../../platform/files/confine.ts";
import type { CommandSender } from "../../platform/store/commands.ts";
import type { EventLog } from "../../platform/store/event-log.ts";
import type { Store } from "../../platform/store/store.ts";
import { iso } from "../../platform/store/time.ts";

export type NewRule = Pick<Rule, "id" | "project" | "pattern" | "effect">;

export function createRules(store: Store, events: EventLog, onChange: (by: CommandSender) => void) {
  const write = events.listWriter("projects");
  const writeLazily = events.listWriter("projects", "lazy");

  function select(condition: string, ...values: (string | undefined)[]): Rule[] {
    const columns = "id, project, pattern, effect, uses, created_at AS createdAt";
    return store
      .all<Omit<Rule, "createdAt"> & { createdAt: number }>(
        `SELECT ${columns} FROM rules WHERE ${condition} ORDER BY project, effect DESC, pattern`,
        ...values,
      )
      .map((row) => ({ ...row, createdAt: iso(row.createdAt) }));
  }

  function mustFind(id: string): Rule {
    const [rule] = select("id = ?", id);
    if (!rule) throw new Refusal("not_found", "There is no such rule. It may have been removed.");
    return rule;
  }

  const list = (project?: string): Rule[] => select("?1 IS NULL OR project = ?1", project);

  return {
    list,
    allowing: (project: string): Rule[] => select("project = ? AND effect = 'allow'", project),
    /**
     * Those of every project that holds one of these folders. Otherwise an agent could get out from under them with
     * `git init`, or by starting a session in a subfolder.
     */
    denying: (folders: string[]): Rule[] =>
      select("effect = 'deny'").filter(({ project }) => folders.some((folder) => isInside(project, folder))),
    /** A rule that the project has already keeps its count, and takes the new id. */
    add: ({ id, project, pattern, effect }: NewRule, by: CommandSender): Rule =>
      store.commit(() => {
        if (select("id = ?", id).length > 0)
          throw new Refusal("id_reused", `The id ${id} belongs to another rule. Make a new UUID.`);
        write(
          `INSERT INTO rules (id, project, pattern, effect, created_at) VALUES (?, ?, ?, ?, ?)
           ON CONFLICT (project, pattern, effect) DO UPDATE SET id = excluded.id`,
          ...[id, project, tidyPattern(pattern), effect, Date.now()],
        );
        if (list(project).length > limits.rulesPerProject) {
          const remedy = "Remove some that are not used, in Settings.";
          throw new Refusal(
            "conflict",
            `A project may have ${limits.rulesPerProject} rules at most. ${remedy}`,
          );
        }
        onChange(by);
        return mustFind(id);
      }),
    change: (id: string, changes: Partial<Pick<Rule, "pattern" | "effect">>, by: CommandSender): Rule =>
      store.commit(() => {
        const before = mustFind(id);
        const { pattern = before.pattern, effect = before.effect } = changes;
        write(
          "UPDATE OR REPLACE rules SET pattern = ?, effect = ? WHERE id = ?",
          tidyPattern(pattern),
          effect,
          id,
        );
        onChange(by);
        return mustFind(id);
      }),
    remove: (id: string, by: CommandSender): void =>
      store.commit(() => {
        write("DELETE FROM rules WHERE id = ?", id);
        onChange(by);
      }),
    countUse: ({ id }: Rule): void => writeLazily("UPDATE rules SET uses = uses + 1 WHERE id = ?", id),
  };
}
