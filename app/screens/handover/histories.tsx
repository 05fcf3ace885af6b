import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ProviderStatus } from "../../../shared/agents/providers.ts";
import type { ListedHistory } from "../../../shared/features/handover.ts";
import { newId } from "../../relay/id.ts";
import { useRelay } from "../../relay/relay.ts";
import { Empty, Problem, Spinner } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Form, verbatim } from "../../ui/form.tsx";
import { useLocation } from "../../ui/location.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { age } from "../../ui/time.ts";
import { useAction } from "../../ui/use-action.ts";
import { OfferPicker } from "../providers/pickers.tsx";
import { useProviders } from "../providers/status.tsx";

/** Lists the conversations that an agent keeps on disk, so that one can be continued here. */
export function Histories(): VNode {
  return (
    <Screen title="Continue from your desk" parent="/new">
      <Fetched from={useProviders()}>
        {(providers) => <Chooser providers={providers.filter(canList)} />}
      </Fetched>
    </Screen>
  );
}

function canList({ listsHistories, state }: ProviderStatus): boolean {
  return listsHistories && state === "ready";
}

function Chooser({ providers }: { providers: ProviderStatus[] }): VNode {
  const relay = useRelay();
  const { query, route } = useLocation();
  const [typed, setTyped] = useState(query.cwd ?? "");
  const chosen = providers.find(({ id }) => id === query.provider) ?? providers[0];
  if (!chosen) {
    return (
      <Empty title="No agent here keeps conversations">
        <a class="button" href={relay.link("/settings/providers")}>
          Set one up
        </a>
      </Empty>
    );
  }
  const show = (provider: string): void =>
    route(relay.link(`/continue?${new URLSearchParams({ provider, cwd: typed })}`), true);
  return (
    <>
      <OfferPicker label="Agent" offered={providers} value={chosen.id} onChange={show} />
      <Form class="inline provider-field" onSubmit={() => show(chosen.id)}>
        <label class="field">
          Folder
          <input
            {...verbatim}
            placeholder="Any folder"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <button type="submit" class="button">
          Look
        </button>
      </Form>
      <List key={`${chosen.id} ${query.cwd}`} provider={chosen} cwd={query.cwd} />
    </>
  );
}

function List({ provider, cwd }: { provider: ProviderStatus; cwd?: string }): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const params = { id: provider.id };
  const found = useResource(() => relay.call("GET /api/providers/:id/histories", { params, query: { cwd } }));
  const [opening, setOpening] = useState<string>();
  const action = useAction();

  async function open({ sessionId, cwd, title }: ListedHistory): Promise<void> {
    setOpening(sessionId);
    const body = { id: newId(), sessionId, cwd, title };
    const conversation = await relay.call("POST /api/providers/:id/histories", { params, body });
    relay.overview.addConversations([conversation]);
    route(`/c/${conversation.id}`, true);
  }

  const row = (history: ListedHistory): VNode => (
    <li key={history.sessionId}>
      <button
        type="button"
        class="row"
        disabled={action.busy}
        onClick={() => action.run(() => open(history))}
      >
        <RowText title={history.title ?? "Untitled"}>
          {folderName(history.cwd)}
          {history.updatedAt && ` · ${age(history.updatedAt)}`}
        </RowText>
        {history.conversationId && <span class="tag">In Beckon</span>}
        {action.busy && opening === history.sessionId && <Spinner />}
      </button>
      {opening === history.sessionId && <Problem>{action.problem}</Problem>}
    </li>
  );

  return (
    <Fetched from={found}>
      {({ histories }) =>
        histories.length === 0 ? (
          <Empty title={`${provider.label} lists no conversations`}>
            <p>
              {cwd ? "Try another folder." : "Some agents list them only by folder. Type its path above."}
            </p>
          </Empty>
        ) : (
          <>
            <p class="hint">Quit one in your terminal before you go on with it here.</p>
            <ul class="group" aria-label="Conversations on disk">
              {histories.map(row)}
            </ul>
          </>
        )
      }
    </Fetched>
  );
}
