import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LaneReport, LaneSettings, Reach } from "../../shared/previews.ts";
import { call } from "../sync/session.ts";
import { Problem } from "../ui/feedback.tsx";
import { Form, verbatim } from "../ui/form.tsx";
import { Option } from "../ui/option.tsx";
import { useAction } from "../ui/use-action.ts";

const REACHES: Record<Reach, string> = {
  machine: "Links open only on the relay's machine. For a phone, give them an address below.",
  tailnet: "Links open for anyone on your tailnet, with no sign-in.",
  anyone: "Links open for anyone who has them, with no sign-in.",
};

export function LaneForm({ report: { settings, status } }: { report: LaneReport }): VNode {
  const [edits, setEdits] = useState<{ addresses?: string; port?: string; funnel?: boolean }>({});
  const [saved, setSaved] = useState<object>();
  const action = useAction();
  const {
    addresses = settings.publicUrl.join(", "),
    port = String(settings.port),
    funnel = settings.funnel,
  } = edits;
  const listening = `http://${settings.host}:${status.running ? status.port : settings.port}`;

  const change = (body: Partial<LaneSettings>): Promise<unknown> =>
    call("PATCH /api/previews/lane", { body });

  async function save(): Promise<void> {
    if (!/^\d+$/.test(port.trim())) throw new Error("The port must be a number, such as 4748.");
    await change({ publicUrl: addresses.match(/[^\s,]+/g) ?? [], port: Number(port), funnel });
    setSaved(edits);
  }

  return (
    <Form class="stack roomy" onSubmit={() => action.run(save)}>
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
              onInput={(event) => setEdits({ ...edits, addresses: event.currentTarget.value })}
            />
          </label>
          {addresses.includes(".ts.net") && (
            <div class="group">
              <Option
                type="checkbox"
                label="Through Tailscale Funnel"
                description="Otherwise visitors from outside your tailnet are refused"
                checked={funnel}
                onChange={(checked) => setEdits({ ...edits, funnel: checked })}
              />
            </div>
          )}
          <label class="field">
            Local port
            <input
              inputMode="numeric"
              value={port}
              onInput={(event) => setEdits({ ...edits, port: event.currentTarget.value })}
            />
          </label>
          <button type="submit" class="button primary" aria-live="polite" disabled={action.busy}>
            {saved === edits ? "Saved" : "Save"}
          </button>
        </>
      )}
    </Form>
  );
}
