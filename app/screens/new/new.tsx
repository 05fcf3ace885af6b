import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { Mode } from "../../../shared/conversations/modes.ts";
import { DEFAULT_LOOP } from "../../../shared/features/guarded.ts";
import type { RouteAnswer } from "../../relay/client.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem, Spinner } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { useAction } from "../../ui/use-action.ts";
import { LoopPicker } from "../guarded/loops.tsx";
import { ModePicker, modeWords } from "../providers/pickers.tsx";
import { useProviders } from "../providers/status.tsx";
import { ProviderPicker } from "./provider-picker.tsx";
import { WorkspacePicker } from "./workspace-picker.tsx";

const LAST_PROVIDER = "new:provider";
const LAST_GUARDED = "new:guarded";

export function NewConversation(): VNode {
  const relay = useRelay();
  const { query, route } = useLocation();
  const providers = useProviders();
  const recent = useResource(() => relay.call("GET /api/folders/recent")).value?.folders;
  const [providerId, setProviderId] = useState(query.provider ?? relay.drafts.read<string>(LAST_PROVIDER));
  const offer = useResource(() => relay.call("GET /api/loops")).value;
  const [chosenMode, setMode] = useState<Mode>();
  const [wantsGuard, setWantsGuard] = useState(relay.drafts.read<boolean>(LAST_GUARDED) === true);
  const [loop, setLoop] = useState(DEFAULT_LOOP);
  const action = useAction();

  const ready = providers.value?.filter(({ state }) => state === "ready") ?? [];
  const provider =
    providers.value?.find(({ id }) => id === providerId) ?? ready.find(({ id }) => id !== "demo") ?? ready[0];
  const workspaceDraft = `new:${provider?.place ?? "folder"}`;
  const cwd =
    relay.drafts.read<string>(workspaceDraft) ??
    (provider?.place === "repository" ? "" : (recent?.[0] ?? "~"));
  const guarded = wantsGuard || offer?.alwaysGuarded.includes(provider?.id ?? "") === true;
  const project = useResource(() => relay.call("GET /api/project", { query: { project: cwd } }), {
    key: cwd,
  });
  const wantedMode = chosenMode ?? project.value?.mode ?? "agent";
  // Of the modes, only plan changes what a guarded agent may do.
  const mode = guarded && wantedMode !== "plan" ? "agent" : wantedMode;
  const knowsMode = Boolean(chosenMode ?? project.value ?? project.problem);
  // The same choices keep the same id, so trying again after a lost reply makes no second conversation.
  const id = useMemo(newId, [provider?.id, cwd, mode, guarded, loop]);

  async function start(): Promise<void> {
    if (!provider) return;
    const body = { id, provider: provider.id, cwd, mode, ...(guarded && { guarded, loop }) };
    relay.overview.addConversations([await relay.call("POST /api/conversations", { body })]);
    route(`/c/${id}`, true);
    relay.drafts.write(workspaceDraft, undefined);
    relay.drafts.write(LAST_GUARDED, wantsGuard || undefined);
    relay.drafts.write(LAST_PROVIDER, provider.id === "demo" ? undefined : provider.id);
  }

  const dock = (
    <div class="stack">
      <Problem>{action.problem}</Problem>
      {!chosenMode && mode !== "agent" && (
        <p class="hint">
          In {modeWords[mode].label} mode, as you last chose in {project.value?.name}.
        </p>
      )}
      <button
        type="button"
        class="button primary"
        disabled={!provider || !knowsMode || action.busy}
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
            <WorkspacePicker
              provider={provider}
              value={cwd}
              recent={recent ?? []}
              onChange={(value) => relay.drafts.write(workspaceDraft, value)}
            />
            <h2 class="caption">Tools</h2>
            {provider && (
              <GuardPicker
                offer={offer}
                provider={provider}
                guarded={guarded}
                loop={loop}
                onGuard={setWantsGuard}
                onLoop={setLoop}
              />
            )}
            <h2 class="caption">Mode</h2>
            {guarded ? (
              <PlanFirst mode={mode} onChange={setMode} />
            ) : (
              <ModePicker value={mode} onChange={setMode} />
            )}
          </>
        )}
      </Fetched>
    </Screen>
  );
}

function PlanFirst({ mode, onChange }: { mode: Mode; onChange(mode: Mode): void }): VNode {
  return (
    <div class="group">
      <Option
        type="checkbox"
        label="Plan first"
        description={modeWords.plan.description}
        checked={mode === "plan"}
        onChange={(checked) => onChange(checked ? "plan" : "agent")}
      />
    </div>
  );
}

type GuardOffer = RouteAnswer<"GET /api/loops">;

interface GuardPickerProps {
  offer?: GuardOffer;
  provider: ProviderStatus;
  guarded: boolean;
  loop: string;
  onGuard(guarded: boolean): void;
  onLoop(loop: string): void;
}

/**
 * The switch stays on for an agent that cannot be guarded. Otherwise choosing that agent would silently give
 * it a shell.
 */
function GuardPicker({ offer, provider, guarded, loop, onGuard, onLoop }: GuardPickerProps): VNode {
  const obstacle = guarded ? offer?.unguardable[provider.id] : undefined;
  return (
    <>
      {offer?.alwaysGuarded.includes(provider.id) ? (
        <p class="hint">{provider.label} is always guarded: it has declared tools, and no shell.</p>
      ) : (
        <div class="group">
          <Option
            type="checkbox"
            label="Guarded"
            description="Declared tools only, and no shell"
            checked={guarded}
            onChange={onGuard}
          />
        </div>
      )}
      <Problem>{obstacle}</Problem>
      {guarded && offer && !obstacle && (
        <>
          <h2 class="caption">Loop</h2>
          <LoopPicker loops={offer.loops} chosen={loop} onChoose={onLoop} />
        </>
      )}
    </>
  );
}
