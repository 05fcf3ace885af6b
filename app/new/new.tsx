import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { Mode } from "../../shared/modes.ts";
import { Screen } from "../frame/screen.tsx";
import { ModePicker } from "../providers/mode-picker.tsx";
import { useProviders } from "../providers/status.tsx";
import { readDraft, writeDraft } from "../sync/drafts.ts";
import { newId } from "../sync/id.ts";
import { learnConversations } from "../sync/overview.ts";
import { call } from "../sync/session.ts";
import { Problem, Spinner } from "../ui/feedback.tsx";
import { Fetched, useResource } from "../ui/resource.tsx";
import { useAction } from "../ui/use-action.ts";
import { FolderPicker } from "./folder-picker.tsx";
import { ProviderPicker } from "./provider-picker.tsx";

const FOLDER_DRAFT = "new:folder";
const LAST_PROVIDER = "new:provider";

export function NewConversation(): VNode {
  const { query, route } = useLocation();
  const providers = useProviders();
  const recent = useResource(() => call("GET /api/folders/recent")).value?.folders;
  const [providerId, setProviderId] = useState(query.provider ?? readDraft<string>(LAST_PROVIDER));
  const [mode, setMode] = useState<Mode>("agent");
  const action = useAction();

  const ready = providers.value?.filter(({ state }) => state === "ready") ?? [];
  const provider =
    providers.value?.find(({ id }) => id === providerId) ?? ready.find(({ id }) => id !== "demo") ?? ready[0];
  const cwd = readDraft<string>(FOLDER_DRAFT) ?? recent?.[0] ?? "~";
  // The same choices keep the same id, so trying again after a lost reply makes no second conversation.
  const id = useMemo(newId, [provider?.id, cwd, mode]);

  async function start(): Promise<void> {
    if (!provider) return;
    learnConversations([
      await call("POST /api/conversations", { body: { id, provider: provider.id, cwd, mode } }),
    ]);
    route(`/c/${id}`, true);
    writeDraft(FOLDER_DRAFT, undefined);
    writeDraft(LAST_PROVIDER, provider.id === "demo" ? undefined : provider.id);
  }

  const dock = (
    <div class="stack">
      <Problem>{action.problem}</Problem>
      <button
        type="button"
        class="button primary"
        disabled={!provider || action.busy}
        onClick={() => action.run(start)}
      >
        {action.busy && <Spinner />} Start conversation
      </button>
    </div>
  );
  return (
    <Screen title="New conversation" dock={dock}>
      <Fetched from={providers}>
        {(all) => (
          <>
            <h2 class="caption">Agent</h2>
            <ProviderPicker providers={all} chosen={provider} onChoose={setProviderId} />
            <h2 class="caption">Folder</h2>
            <FolderPicker
              path={cwd}
              recent={recent ?? []}
              onChange={(path) => writeDraft(FOLDER_DRAFT, path)}
            />
            <h2 class="caption">Mode</h2>
            <ModePicker value={mode} onChange={setMode} />
          </>
        )}
      </Fetched>
    </Screen>
  );
}
