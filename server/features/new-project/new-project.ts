import * as z from "zod";
import { commandId } from "../../../shared/http/command-fields.ts";
import { limits } from "../../../shared/http/limits.ts";
import type { Home } from "../../platform/config/home.ts";
import { createRoutes } from "../../platform/http/routes.ts";
import { runOnce } from "../../platform/store/commands.ts";
import type { Store } from "../../platform/store/store.ts";
import type { Jobs } from "../jobs/jobs.ts";

const text = z.string().max(limits.pathCharacters);

export function newProjectRoutes({ home, store, jobs }: { home: Home; store: Store; jobs: Jobs }) {
  return createRoutes("Projects").post(
    "/api/folders",
    async ({ body }) => {
      const { planProject } = await import("./plan.ts");
      return runOnce(store, { id: body.id, content: ["new-project", body] }, () => {
        const { folder, job } = planProject(body, home);
        jobs.start(job);
        return { folder };
      });
    },
    {
      access: "owner",
      body: z.object({ id: commandId, parent: text, name: text.optional(), clone: text.optional() }),
      summary:
        "[Starts a project](starting.md) in `parent` as job `id`: a clone of that address, or else a new repository. Returns `{folder}` at once.",
    },
  );
}
