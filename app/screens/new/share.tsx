// Where a share from another app arrives. It is added to a draft of the owner's choice, and never sent from here.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { conversationPath } from "../../../shared/sync/push.ts";
import { NEW_CONVERSATION } from "../../relay/drafts.ts";
import { homeRelay, latestFirst, machineName, relayOf } from "../../relay/relays.ts";
import { createShares, type Share, WAITING_SHARES } from "../../relay/shares.ts";
import { Empty, Problem } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Icon } from "../../ui/icon.tsx";
import { useLocation } from "../../ui/location.ts";
import { RowText } from "../../ui/option.tsx";
import { Fetched, useResource } from "../../ui/resource.tsx";
import { Screen } from "../../ui/screen.tsx";
import { useAction } from "../../ui/use-action.ts";
import { Bubble } from "../conversation/bubble.tsx";
import { newRelay } from "./machine.tsx";

const LISTED_CONVERSATIONS = 30;
const LOST = `That share was not kept. Share it again now that Beckon is open. If it fails again, the device is out of room, or ${WAITING_SHARES} earlier shares are waiting here.`;

const shares = createShares(homeRelay.storage);

export function ShareScreen(): VNode {
  const { query } = useLocation();
  const [discarded, setDiscarded] = useState(0);
  const waiting = useResource(shares.read, { refreshOn: discarded });
  const latest = waiting.value?.at(-1);
  return (
    <Screen title="Add to a message">
      <Problem>{query.lost && LOST}</Problem>
      <Fetched from={waiting}>
        {() =>
          latest ? (
            <Destinations
              key={latest.sequence}
              share={latest}
              onDiscarded={() => setDiscarded(discarded + 1)}
            />
          ) : (
            <Empty title="Nothing is waiting">
              <p>In another app, choose Share, then Beckon.</p>
            </Empty>
          )
        }
      </Fetched>
    </Screen>
  );
}

function Destinations({ share, onDiscarded }: { share: Share; onDiscarded(): void }): VNode {
  const { route } = useLocation();
  const action = useAction();
  const conversations = latestFirst.value.filter(({ attached, archived }) => !attached && !archived);

  async function addTo(id: string): Promise<void> {
    const relay = id === NEW_CONVERSATION ? newRelay() : relayOf(id);
    const text = [relay.drafts.message(id).text, share.text].filter(Boolean).join("\n\n");
    // The space keeps another app's text that begins with "!" from becoming a command.
    relay.drafts.editMessage(id, { text: share.text ? text.replace(/^!/, " !") : text });
    await relay.uploads.attach(id, share.files);
    await shares.remove(share);
    route(id === NEW_CONVERSATION ? "/new" : conversationPath(id), true);
  }

  const discard = (): Promise<void> => shares.remove(share).then(onDiscarded);
  return (
    <>
      <Bubble
        conversationId={NEW_CONVERSATION}
        text={share.text}
        files={share.files}
        waiting
        note="Not sent"
        action={{ label: "Discard", run: discard }}
      />
      <Problem>{action.problem ?? share.leftOut.join(" ")}</Problem>
      <button
        type="button"
        class="button primary"
        disabled={action.busy}
        onClick={() => action.run(() => addTo(NEW_CONVERSATION))}
      >
        <Icon name="plus" /> New conversation
      </button>
      {conversations.length > 0 && <h2 class="caption">Or add it to</h2>}
      <div class="group">
        {conversations.slice(0, LISTED_CONVERSATIONS).map(({ id, title, providerLabel, project }) => (
          <button
            key={id}
            type="button"
            class="row"
            disabled={action.busy}
            onClick={() => action.run(() => addTo(id))}
          >
            <RowText title={title}>
              {[machineName(relayOf(id)), providerLabel, folderName(project)].filter(Boolean).join(" · ")}
            </RowText>
            <Icon name="next" />
          </button>
        ))}
      </div>
    </>
  );
}

/** Leads back to a share that was left before it had a place. */
export function WaitingShares(): VNode | null {
  const waiting = useResource(shares.read).value;
  if (!waiting?.length) return null;
  return (
    <a class="button tinted" href="/share">
      Something that you shared is waiting
    </a>
  );
}
