import type { VNode } from "preact";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import { verbatim } from "../../ui/form.tsx";
import { FolderPicker } from "./folder-picker.tsx";
import { NewProject } from "./new-project.tsx";

interface Props {
  provider?: ProviderStatus;
  value: string;
  recent: string[];
  onChange(value?: string): void;
}

/** Where the agent works: a folder here, or a repository for one that runs elsewhere. */
export function WorkspacePicker({ provider, value, recent, onChange }: Props): VNode {
  if (provider?.place === "repository") return <RepositoryField value={value} onChange={onChange} />;
  return (
    <>
      <h2 class="caption">Folder</h2>
      <FolderPicker path={value} recent={recent} onChange={onChange} />
      <NewProject path={value} recent={recent} onChange={onChange} />
      {provider?.listsHistories && provider.state === "ready" && (
        <a class="button" href={`/continue?provider=${encodeURIComponent(provider.id)}`}>
          Continue one from your desk
        </a>
      )}
    </>
  );
}

/** For an agent that runs in the cloud. The value is `repository#branch`. */
function RepositoryField({ value, onChange }: { value: string; onChange(value: string): void }): VNode {
  const [repository = "", ...rest] = value.split("#");
  const branch = rest.join("#");
  const change = (name: string, checkout: string): void => onChange(checkout ? `${name}#${checkout}` : name);
  return (
    <div class="stack">
      <label class="field">
        GitHub repository
        <input
          {...verbatim}
          placeholder="owner/name"
          value={repository}
          onInput={(event) => change(event.currentTarget.value, branch)}
        />
      </label>
      <label class="field">
        Branch
        <input
          {...verbatim}
          placeholder="Its default branch"
          value={branch}
          onInput={(event) => change(repository, event.currentTarget.value)}
        />
      </label>
    </div>
  );
}
