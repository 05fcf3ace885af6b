// What Home and the Inbox say of other machines, beside their conversations and the cards that can be answered here.
import { Fragment, type VNode } from "preact";
import type { Machine } from "../../../shared/features/peers.ts";
import { conversationPath } from "../../../shared/sync/push.ts";
import { inBackground } from "../../relay/background.ts";
import { forgetPeer, hiddenPeers, type PeerRelay, unsentOn } from "../../relay/peer-relays.ts";
import { cardsOnlyOn, homeRelay, machineOf, machines, relays } from "../../relay/relays.ts";
import { Empty } from "../../ui/feedback.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RowText } from "../../ui/option.tsx";
import { Screen } from "../../ui/screen.tsx";
import { formatTime } from "../../ui/time.ts";
import { FailureNotice } from "../cards/failure-notices.tsx";

export function MachineParts({ part }: { part: "notes" | "cards" }): VNode {
  return part === "notes" ? <MachineNotes /> : <CardsElsewhere />;
}

export function MachineNotes(): VNode {
  const troubled = homeRelay.connection.value === "live" ? machines.value.filter(troubleOf) : [];
  return (
    <>
      {troubled.map((machine) => (
        <p key={machine.id} class="machine-note" role="status">
          <Icon name="alert" />
          <span>
            <bdi>{machine.name}</bdi> {troubleOf(machine)}
          </span>
        </p>
      ))}
      {hiddenPeers.value.map((peer) => (
        <Unsent key={peer.id} peer={peer} />
      ))}
    </>
  );
}

/** The outbox of another version's machine goes on sending, so there may soon be nothing left to show. */
function Unsent({ peer }: { peer: PeerRelay }): VNode | null {
  const words = unsentOn(peer.relay).join("\n\n");
  if (!words) return null;
  const [title, remedy] = machineOf(peer.relay)?.devices
    ? [`You wrote this for ${peer.name}`, "both run the same version"]
    : [`${peer.name} no longer lets this device in`, "pair the two again"];
  return (
    <FailureNotice
      title={title}
      words={words}
      onDismiss={() => inBackground("clear what it kept of a machine", forgetPeer(peer))}
    >
      This was not sent. It is kept until you dismiss it, or {remedy}.
    </FailureNotice>
  );
}

function troubleOf({ id, state }: Machine): string | undefined {
  if (state === "other_version") return "runs another version of Beckon. Update both to the same one.";
  if (state !== "asleep") return undefined;
  const waiting = relays.value.find(({ machineId }) => machineId === id)?.outbox.waiting.value.length;
  return `is asleep or out of reach.${waiting ? ` ${waiting} waiting to send.` : ""}`;
}

/** Each card links to its own relay, which alone can take the answer, unless this app can once that machine wakes. */
export function CardsElsewhere({ conversationId: only }: { conversationId?: string }): VNode {
  return (
    <>
      {machines.value.map((machine) => {
        const { id, name, url, devices, state } = machine;
        const opensHere = devices && state === "asleep";
        const shown = cardsOnlyOn(machine).filter(({ conversationId }) => !only || conversationId === only);
        if (shown.length === 0) return null;
        return (
          <Fragment key={id}>
            <h3 class="caption">
              On <bdi>{name}</bdi>, {opensHere ? "to answer when it wakes" : "with its own sign-in"}
            </h3>
            <div class="group cards-elsewhere">
              {shown.map(({ id, conversationId, conversationTitle, kind, question, createdAt }) => (
                <a
                  key={id}
                  class="row"
                  href={(opensHere ? "" : url) + conversationPath(conversationId, id)}
                  target={opensHere ? undefined : "_blank"}
                  rel="noreferrer"
                >
                  <RowText title={question}>
                    {conversationTitle} · {kind} · {formatTime(createdAt)}
                  </RowText>
                  <Icon name="next" />
                </a>
              ))}
            </div>
          </Fragment>
        );
      })}
    </>
  );
}

export function NoMachine(): VNode {
  return (
    <Screen title="Not found">
      <MachineNotes />
      <Empty title="That machine cannot be shown here">
        <a class="button" href="/settings/relays">
          See paired relays
        </a>
      </Empty>
    </Screen>
  );
}
