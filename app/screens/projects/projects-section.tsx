import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../../shared/text/count.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useLocation } from "../../ui/location.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { projectPath } from "./project-path.ts";

export function ProjectsSection(): VNode {
  const relay = useRelay();
  const lists = useResource(
    () => Promise.all([relay.call("GET /api/projects"), relay.call("GET /api/rules")]),
    {
      topic: "projects",
    },
  );
  return (
    <>
      <Fetched from={lists}>
        {([{ projects }, { rules }]) => (
          <nav class="group" aria-label="Projects">
            {projects.map(({ path, name, commands }) => (
              <a key={path} class="row" href={projectPath(relay, path)}>
                <RowText title={name}>
                  {count(rules.filter(({ project }) => project === path).length, "rule")}
                  {commands !== "ask" && ` · ${commands}`} · {path}
                </RowText>
                <Icon name="next" />
              </a>
            ))}
          </nav>
        )}
      </Fetched>
      <p class="hint">
        A project is a repository with all its worktrees, or a plain folder. Those that you used last are
        listed, and all that have rules.
      </p>
      <AnotherFolder />
    </>
  );
}

function AnotherFolder(): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const [project, setProject] = useState("");
  const action = useAction();

  async function open(): Promise<void> {
    route(projectPath(relay, (await relay.call("GET /api/project", { query: { project } })).path));
  }

  return (
    <Form class="stack" onSubmit={() => action.run(open)}>
      <div class="inline">
        <input
          {...verbatim}
          aria-label="Another project's folder"
          placeholder="Another folder, such as ~/shop"
          value={project}
          onInput={(event) => setProject(event.currentTarget.value)}
        />
        <button type="submit" class="button" disabled={action.busy || project.trim() === ""}>
          Open
        </button>
      </div>
      <Problem>{action.problem}</Problem>
    </Form>
  );
}
