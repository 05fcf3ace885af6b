import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Peer } from "../../../shared/features/peers.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { Confirm, Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";
import { useEdits } from "../../ui/use-edits.ts";
import { LevelPicker, levelNames } from "./pairing.tsx";

export function describeWays({ url, level }: Peer): string {
  if (url && level) return "Both ways";
  return url ? "This relay reaches it" : "It reaches this relay";
}

export function PeerSheet({ peer, onClose }: { peer: Peer; onClose(): void }): VNode {
  const relay = useRelay();
  const { values, edit, save } = useEdits({ name: peer.name, level: peer.level });
  const { name, level } = values;
  const [unpairing, setUnpairing] = useState(false);
  const action = useAction();
  const params = { id: peer.id };

  async function send(body: Partial<typeof values>): Promise<void> {
    await relay.call("PATCH /api/peers/:id", { params, body });
    onClose();
  }

  if (unpairing) {
    const unpair = (): Promise<unknown> => relay.call("DELETE /api/peers/:id", { params });
    return (
      <Confirm title={`Unpair ${peer.name}?`} verb="Unpair" onConfirm={unpair} onClose={onClose}>
        Its key stops working at once, and every watch between the two relays ends.
      </Confirm>
    );
  }
  return (
    <Sheet title={peer.name} onClose={onClose}>
      <Form class="stack roomy" onSubmit={() => action.run(() => save(send))}>
        <Problem>{peer.health?.problem}</Problem>
        {peer.url && (
          <p class="hint">
            <code>{peer.url}</code>
            <br />
            {peer.health?.level && `What your agents may do there: ${levelNames[peer.health.level]}`}
          </p>
        )}
        <label class="field">
          Name
          <small>What you write after @.</small>
          <input {...verbatim} value={name} onInput={(event) => edit({ name: event.currentTarget.value })} />
        </label>
        {level && <LevelPicker level={level} onChange={(chosen) => edit({ level: chosen })} />}
        <Problem>{action.problem}</Problem>
        <button type="submit" class="button primary" disabled={action.busy}>
          Save
        </button>
        <button type="button" class="button plain urgent" onClick={() => setUnpairing(true)}>
          Unpair
        </button>
      </Form>
    </Sheet>
  );
}
