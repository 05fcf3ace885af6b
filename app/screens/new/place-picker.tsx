import type { VNode } from "preact";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import { RepositoryField } from "../providers/repository-field.tsx";
import { FolderPicker } from "./folder-picker.tsx";

interface Props {
  provider?: ProviderStatus;
  value: string;
  recent: string[];
  onChange(value: string): void;
}

/** Where the agent works: a folder here, or a repository for one that runs elsewhere. */
export function PlacePicker({ provider, value, recent, onChange }: Props): VNode {
  if (provider?.place === "repository") return <RepositoryField value={value} onChange={onChange} />;
  return (
    <>
      <h2 class="caption">Folder</h2>
      <FolderPicker path={value} recent={recent} onChange={onChange} />
      {provider?.listsHistories && provider.state === "ready" && (
        <a class="button" href={`/continue?provider=${encodeURIComponent(provider.id)}`}>
          Continue one from your desk
        </a>
      )}
    </>
  );
}
