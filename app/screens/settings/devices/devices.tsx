import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Device } from "../../../../shared/http/access.ts";
import { useRelay } from "../../../relay/relay.ts";
import { Icon } from "../../../ui/icon.tsx";
import { RowText } from "../../../ui/option.tsx";
import { Fetched, useResource } from "../../../ui/resource.tsx";
import { Revocable } from "../../../ui/revocable.tsx";
import { moment } from "../../../ui/time.ts";
import { AddDevice } from "./add-device.tsx";
import { SignOut } from "./sign-out.tsx";

export function Devices(): VNode {
  const relay = useRelay();
  const [adding, setAdding] = useState(false);
  const list = useResource(() => relay.call("GET /api/devices"), { topic: "devices" });
  return (
    <>
      <Fetched from={list}>
        {({ devices }) => (
          <ul class="group" aria-label="Devices">
            {devices.map((device) => (
              <DeviceRow key={device.id} device={device} />
            ))}
          </ul>
        )}
      </Fetched>
      <button type="button" class="button tinted" onClick={() => setAdding(true)}>
        <Icon name="plus" /> Add a device
      </button>
      {adding && <AddDevice onClose={() => setAdding(false)} />}
      <h2 class="caption">Tokens</h2>
      <Tokens />
      <SignOut />
    </>
  );
}

function DeviceRow({ device: { id, name, current, lastSeenAt } }: { device: Device }): VNode {
  const relay = useRelay();
  if (current) {
    return (
      <li class="row">
        <RowText title={name}>This device</RowText>
      </li>
    );
  }
  return (
    <Revocable title={name} onRevoke={() => relay.call("DELETE /api/devices/:id", { params: { id } })}>
      Last seen {moment(lastSeenAt)}
    </Revocable>
  );
}

function Tokens(): VNode {
  const relay = useRelay();
  const list = useResource(() => relay.call("GET /api/tokens"), { topic: "devices" });
  return (
    <>
      <Fetched from={list}>
        {({ tokens }) => (
          <ul class="group" aria-label="Tokens">
            {tokens.map(({ id, name, role, lastSeenAt }) => (
              <Revocable
                key={id}
                title={name}
                onRevoke={() => relay.call("DELETE /api/tokens/:id", { params: { id } })}
              >
                {role === "owner" ? "Owner token" : "Agent token"} · last seen {moment(lastSeenAt)}
              </Revocable>
            ))}
          </ul>
        )}
      </Fetched>
      <p class="hint">
        Scripts, and agents started elsewhere, sign in with a token from <code>beckon token create</code>.
      </p>
    </>
  );
}
