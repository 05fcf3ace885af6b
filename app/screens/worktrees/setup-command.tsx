import type { VNode } from "preact";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, SaveButton, verbatim } from "../../ui/form.tsx";
import { useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useEdits } from "../../ui/use-edits.ts";

/** Draws nothing for a project that is no repository, or no folder any more. */
export function SetupCommand({ project }: { project: string }): VNode | null {
  const relay = useRelay();
  const { value } = useResource(() => relay.call("GET /api/repository", { query: { cwd: project } }), {
    key: project,
    topic: "worktrees",
  });
  if (!value?.repository) return null;
  return <Editor project={project} stored={value.setup ?? ""} suggested={value.suggestedSetup} />;
}

function Editor({
  project,
  stored,
  suggested,
}: {
  project: string;
  stored: string;
  suggested?: string;
}): VNode {
  const relay = useRelay();
  const { values, edit, save, isSaved } = useEdits({ command: stored });
  const { command } = values;
  const action = useAction();
  const send = (): Promise<unknown> => relay.call("PUT /api/project/setup", { body: { project, command } });

  return (
    <>
      <h2 class="caption">New worktrees</h2>
      <Form class="stack" onSubmit={() => action.run(() => save(send))}>
        <label class="field">
          Set-up command
          <small>
            It runs at the top of each worktree, before the agent starts. Ignored files that{" "}
            <code>.worktreeinclude</code> names are copied first.
          </small>
          <textarea
            {...verbatim}
            class="text-box setup-command"
            rows={2}
            value={command}
            onInput={(event) => edit({ command: event.currentTarget.value })}
          />
        </label>
        {suggested && command === "" && (
          <button type="button" class="button" onClick={() => edit({ command: suggested })}>
            Use {suggested}
          </button>
        )}
        <Problem>{action.problem}</Problem>
        <SaveButton disabled={action.busy || command.trim() === stored} isSaved={isSaved} />
      </Form>
    </>
  );
}
