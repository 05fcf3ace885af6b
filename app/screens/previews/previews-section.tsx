import type { VNode } from "preact";
import type { Machine } from "../../../shared/features/peers.ts";
import {
  type LaneReport,
  type LaneSettings,
  type Reach,
  reachInWords,
} from "../../../shared/features/previews.ts";
import { useRelay } from "../../relay/relay.ts";
import { machineOf } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { Option } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useEdits } from "../../ui/use-edits.ts";
import { ToolsOff } from "../settings/tools-off.tsx";
import { PreviewCard } from "./preview-card.tsx";
import { usePreviews } from "./publishing.ts";

/** Settings → Previews. */
export function PreviewsSection(): VNode {
  const relay = useRelay();
  const lane = useResource(() => relay.call("GET /api/previews/lane"), { topic: "previews" });
  const machine = machineOf(relay);
  const previews = usePreviews().value?.previews;
  return (
    <Fetched from={lane}>
      {(report) => (
        <>
          {report.settings.enabled && <ToolsOff loss="publish previews" />}
          {machine ? <LaneElsewhere report={report} machine={machine} /> : <LaneForm report={report} />}
          <h2 class="caption">Open previews</h2>
          {previews?.length === 0 && (
            <p class="hint">
              None. Ask an agent for a link, or send <code>/preview 5173</code> in a conversation.
            </p>
          )}
          {previews?.map((preview) => (
            <PreviewCard key={preview.id} preview={preview}>
              <a href={`/c/${preview.conversationId}`}>
                {relay.overview.conversations.value.get(preview.conversationId)?.title ?? "Its conversation"}
              </a>
            </PreviewCard>
          ))}
        </>
      )}
    </Fetched>
  );
}

const REACHES: Record<Reach, string> = {
  machine: "Links open only on the relay's machine. For a phone, give them an address below.",
  tailnet: "Links open for anyone on your tailnet, with no sign-in.",
  anyone: "Links open for anyone who has them, with no sign-in.",
};

/** The grant does not reach these settings, since they open a port on that machine. */
function LaneElsewhere({
  report: { settings, status },
  machine,
}: {
  report: LaneReport;
  machine: Machine;
}): VNode {
  return (
    <>
      <p>{status.running ? `Previews are on. ${reachInWords[status.reach]}.` : "Previews are off."}</p>
      <Problem>{settings.enabled && !status.running && status.problem}</Problem>
      <p class="hint">
        To change that, sign in to <bdi>{machine.name}</bdi> itself.
      </p>
      <a class="button" href={`${machine.url}/settings/previews`} target="_blank" rel="noreferrer">
        Open its own Settings
      </a>
    </>
  );
}

function LaneForm({ report: { settings, status } }: { report: LaneReport }): VNode {
  const relay = useRelay();
  const stored = {
    addresses: settings.publicUrl.join(", "),
    port: String(settings.port),
    funnel: settings.funnel,
  };
  const { values, edit, save, isSaved } = useEdits(stored);
  const { addresses, port, funnel } = values;
  const action = useAction();
  const listening = `http://${settings.host}:${status.running ? status.port : settings.port}`;

  const change = (body: Partial<LaneSettings>): Promise<unknown> =>
    relay.call("PATCH /api/previews/lane", { body });

  async function send(changes: Partial<typeof stored>): Promise<void> {
    if (!/^\d+$/.test(port.trim())) throw new Error("The port must be a number, such as 4748.");
    await change({
      publicUrl: changes.addresses?.split(/[\s,]+/).filter(Boolean),
      port: changes.port === undefined ? undefined : Number(port),
      funnel: changes.funnel,
    });
  }

  return (
    <Form class="stack roomy" onSubmit={() => action.run(() => save(send))}>
      <div class="group">
        <Option
          type="checkbox"
          label="Allow previews"
          description={
            status.running ? REACHES[status.reach] : "Links to dev servers and folders on the relay's machine"
          }
          checked={settings.enabled}
          onChange={(enabled) => action.run(() => change({ enabled }))}
        />
      </div>
      <Problem>{action.problem ?? (settings.enabled && !status.running && status.problem)}</Problem>
      {settings.enabled && (
        <>
          <label class="field">
            Address
            <small>
              Where your tunnel leads to <code>{listening}</code>. A wildcard has room for every preview; or
              list one address for each that may be open at once.
            </small>
            <input
              {...verbatim}
              inputMode="url"
              placeholder="https://*.example.net"
              value={addresses}
              onInput={(event) => edit({ addresses: event.currentTarget.value })}
            />
          </label>
          {(/\.ts\.net/i.test(addresses) || funnel || settings.funnel) && (
            <div class="group">
              <Option
                type="checkbox"
                label="Through Tailscale Funnel"
                description="Otherwise visitors from outside your tailnet are refused"
                checked={funnel}
                onChange={(checked) => edit({ funnel: checked })}
              />
            </div>
          )}
          <label class="field">
            Local port
            <input
              inputMode="numeric"
              value={port}
              onInput={(event) => edit({ port: event.currentTarget.value })}
            />
          </label>
          <button type="submit" class="button primary" aria-live="polite" disabled={action.busy}>
            {isSaved ? "Saved" : "Save"}
          </button>
        </>
      )}
    </Form>
  );
}
