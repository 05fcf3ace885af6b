import * as z from "zod";
import { commandPolicies, type Project, ruleEffects } from "../../../shared/approvals/projects.ts";
import { commandId } from "../../../shared/http/command-fields.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Providers } from "../../agents/providers/providers.ts";
import { resolveFolder } from "../../platform/files/folders.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { runOnce } from "../../platform/store/commands.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Conversations } from "../conversations/conversations.ts";
import { type Projects, withoutBranch } from "./projects.ts";

interface ProjectRoutesOptions {
  store: Store;
  projects: Projects;
  providers: Pick<Providers, "sandboxOffers">;
  conversations: Pick<Conversations, "read">;
}

const project = z.string().max(limits.pathCharacters);
const ruleSchema = z.object({ pattern: z.string(), effect: z.enum(ruleEffects) });

export function projectRoutes({ store, projects, providers, conversations }: ProjectRoutesOptions) {
  const { rules } = projects;
  const list = (): Project[] => projects.list(conversations.read.recentFolders());

  /** A project that is listed need not be a folder any more, or ever have been one. */
  function find(typed: string): Project {
    const named = withoutBranch(typed);
    return list().find(({ path }) => path === named) ?? projects.of(resolveFolder(typed));
  }

  return createRoutes("Projects")
    .get("/api/projects", () => ({ projects: list() }), {
      access: "owner",
      summary:
        "`{projects: [{path, name, commands, mode}]}`: those used last, and those with [rules or a sandbox](rules.md).",
    })
    .get("/api/project", ({ query }) => find(query.project), {
      access: "owner",
      query: z.object({ project }),
      summary:
        "`{path, name, commands, mode}`: the project that holds a folder. `mode` is the one last chosen in it.",
    })
    .get(
      "/api/project/offers",
      ({ query }) => {
        const { path } = find(query.project);
        return { offers: providers.sandboxOffers(path, projects.withRules(path).denyRules) };
      },
      {
        access: "owner",
        query: z.object({ project }),
        summary:
          "`{offers: [{label, obstacles}]}`: the agents with a sandbox and a reviewer, and why either would not work.",
      },
    )
    .patch(
      "/api/project",
      ({ body, caller }) => {
        const found = find(body.project);
        projects.setCommands(found.path, body.commands, caller);
        return projects.of(found.path);
      },
      {
        access: "owner",
        body: z.strictObject({ project, commands: z.enum(commandPolicies) }),
        summary: "Chooses who decides on its commands, and returns it.",
      },
    )
    .get("/api/rules", ({ query }) => ({ rules: rules.list(query.project && find(query.project).path) }), {
      access: "owner",
      query: z.object({ project: project.min(1).optional() }),
      summary: "`{rules: [{id, project, pattern, effect, uses, createdAt}]}`, of one project or of all.",
    })
    .post(
      "/api/rules",
      ({ body, caller }) =>
        runOnce(store, { id: body.id, content: ["rule", body] }, () =>
          rules.add({ ...body, project: find(body.project).path }, caller),
        ),
      {
        access: "owner",
        body: z.object({ id: commandId, project, ...ruleSchema.shape }),
        summary: "Adds a rule, whose id is `id`, and returns it. `project` is any folder of the project.",
      },
    )
    .patch("/api/rules/:id", ({ params, body, caller }) => rules.change(params.id, body, caller), {
      access: "owner",
      body: ruleSchema.partial().strict(),
      summary: "Changes a rule, and returns it.",
    })
    .delete(
      "/api/rules/:id",
      ({ params, caller }) => {
        rules.remove(params.id, caller);
        return { ok: true };
      },
      { access: "owner", summary: "Removes a rule." },
    );
}
