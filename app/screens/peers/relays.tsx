import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Machine, Peer } from "../../../shared/features/peers.ts";
import { useRelay } from "../../relay/relay.ts";
import { machines } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Option, RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { useAction } from "../../ui/use-action.ts";
import { ToolsOff } from "../settings/tools-off.tsx";
import { MakeLink, UseLink } from "./pairing.tsx";
import { describeWays, PeerSheet } from "./peer-sheet.tsx";

const STATE_WORDS: Record<Machine["state"], string> = {
  online: "Online",
  asleep: "Asleep",
  other_version: "Another version",
};

/** Settings → Relays. */
export function Relays(): VNode {
  const relay = useRelay();
  const settings = useResource(() => relay.call("GET /api/settings"), { topic: "settings" });
  const known = useResource(() => relay.call("GET /api/peers"), {
    topic: "peers",
    refreshOn: machines.value,
  });
  const [open, setOpen] = useState<string>();
  const action = useAction();
  const close = (): void => setOpen(undefined);
  const peers = known.value?.peers ?? [];
  const chosen = peers.find(({ id }) => id === open);

  return (
    <Fetched from={known}>
      {({ inbound }) => (
        <>
          <ToolsOff loss="work with other sessions and relays" />
          <h2 class="caption">Agent sessions</h2>
          <div class="group">
            <Option
              type="checkbox"
              label="Agents may start and use sessions on this relay"
              description="They ask you before the first one that they start or watch."
              checked={settings.value?.agentSessions ?? false}
              onChange={(agentSessions) =>
                action.run(() => relay.call("PATCH /api/settings", { body: { agentSessions } }))
              }
            />
            {peers.some(({ level }) => level) && (
              <Option
                type="checkbox"
                label="Paired relays may prompt and watch this one"
                description="Off, their agents can only read."
                checked={inbound}
                onChange={(on) => action.run(() => relay.call("PATCH /api/peers", { body: { inbound: on } }))}
              />
            )}
          </div>
          <Problem>{action.problem ?? settings.problem}</Problem>
          <h2 class="caption">Paired relays</h2>
          <div class="group">
            {peers.map((peer) => (
              <PeerRow key={peer.id} peer={peer} onOpen={() => setOpen(peer.id)} />
            ))}
          </div>
          <p class="hint">
            {peers[0]
              ? `An agent can reach a relay only once you have written its name in that conversation, as in @${peers[0].name}.`
              : "Pair Beckon on another machine, to see both in this app, or to let their agents work together. Make a link on one relay, and paste it on the other."}
          </p>
          <button type="button" class="button" onClick={() => setOpen("make")}>
            Make a pairing link
          </button>
          <button type="button" class="button" onClick={() => setOpen("use")}>
            Paste a pairing link
          </button>
          {open === "make" && <MakeLink onClose={close} />}
          {open === "use" && <UseLink onClose={close} />}
          {chosen && <PeerSheet peer={chosen} onClose={close} />}
        </>
      )}
    </Fetched>
  );
}

function PeerRow({ peer, onOpen }: { peer: Peer; onOpen(): void }): VNode {
  const { id, name, health, devicesHere, devicesThere } = peer;
  const state = machines.value.find((machine) => machine.id === id)?.state;
  return (
    <button type="button" class="row" onClick={onOpen}>
      <RowText title={name}>
        {describeWays(peer)}
        {health?.version && ` · Beckon ${health.version}`}
        {devicesThere && " · Your devices control it"}
        {devicesHere && " · Its devices control this machine"}
      </RowText>
      {state && <span class={state === "online" ? "tag" : "tag warning"}>{STATE_WORDS[state]}</span>}
      <Icon name="next" />
    </button>
  );
}
