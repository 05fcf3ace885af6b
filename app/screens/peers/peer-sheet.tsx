import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Peer } from "../../../shared/features/peers.ts";
import { useRelay } from "../../relay/relay.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Form, verbatim } from "../../ui/form.tsx";
import { Revocable } from "../../ui/revocable.tsx";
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
        Its keys stop working at once. Every watch between the two relays ends, and so does every standing
        approval for one on the other.
      </Confirm>
    );
  }
  return (
    <Sheet title={peer.name} onClose={onClose}>
      <DeviceGrants peer={peer} />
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

function DeviceGrants({ peer: { id, name, devicesHere, devicesThere } }: { peer: Peer }): VNode {
  const relay = useRelay();
  const revoke = (body: { devicesHere?: false; devicesThere?: false }) => (): Promise<unknown> =>
    relay.call("PATCH /api/peers/:id", { params: { id }, body });
  const again = "Only a new pairing link brings it back.";
  return (
    <>
      <ul class="group" aria-label="Devices">
        {devicesThere && (
          <Revocable
            title={`Your devices control ${name}`}
            effect={`Its conversations leave this app, and its notifications stop. ${again}`}
            onRevoke={revoke({ devicesThere: false })}
          >
            Its conversations and cards show here
          </Revocable>
        )}
        {devicesHere && (
          <Revocable
            title={`The devices of ${name} control this machine`}
            effect={`They are shut out at once. ${again}`}
            onRevoke={revoke({ devicesHere: false })}
          >
            They can read, approve and run anything here
          </Revocable>
        )}
      </ul>
      {!devicesThere && (
        <p class="hint">
          To see its conversations in this app, make a new link on <bdi>{name}</bdi> with “Its devices may
          control this machine” ticked, and paste it here.
        </p>
      )}
    </>
  );
}
