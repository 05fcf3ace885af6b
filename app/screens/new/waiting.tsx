// A conversation that is still in the outbox: its own screen, and its row in a list.
import type { VNode } from "preact";
import { conversationPath } from "../../../shared/sync/push.ts";
import type { OutboxEntryOf } from "../../relay/outbox-format.ts";
import { type Relay, useRelay } from "../../relay/relay.ts";
import { fromEach, machineName, relayOf } from "../../relay/relays.ts";
import { Problem } from "../../ui/feedback.tsx";
import { folderName } from "../../ui/file-labels.ts";
import { Header } from "../../ui/header.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useLocation } from "../../ui/location.ts";
import { OpenQuestions } from "../../ui/screen.tsx";
import { useAction } from "../../ui/use-action.ts";
import { Bubble } from "../conversation/bubble.tsx";
import { restorePicks } from "./choices.ts";
import { pickMachine } from "./machine.tsx";
import { MessageBox } from "./message-box.tsx";
import { follow, onceReachable, takeBack, waitingTitle } from "./starting.ts";

type Entry = OutboxEntryOf<"create">;

export function WaitingConversation({ entry }: { entry: Entry }): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const action = useAction();
  const { id, conversation, providerLabel, refusal } = entry;
  const isHeldUp = refusal !== undefined || relay.connection.value === "offline";

  /** Agents that are compared and share this one's fate return to New together. */
  async function edit(): Promise<void> {
    const together = relay.outbox
      .entriesOf("create")
      .filter(
        (each) => each.id === id || (conversation.group && each.conversation.group === conversation.group),
      );
    await pickMachine(relay);
    if (!(await takeBack(relay, together))) return;
    restorePicks(relay, together);
    route("/new", true);
  }

  async function retry(): Promise<void> {
    await relay.outbox.retry(id);
    relay.outbox.sendWaiting();
  }

  return (
    <>
      <Header title={waitingTitle(relay, entry)} status={factsOf(entry)} parent="/">
        <OpenQuestions />
      </Header>
      <div class="scroller from-end">
        <div class="page">
          {relay.outbox.entriesOf("message", id).map(({ id: messageId, message, files = [] }) => (
            <Bubble
              key={messageId}
              conversationId={id}
              text={message.text}
              files={files.map(({ file }) => file)}
              waiting
            />
          ))}
          <div class="start-state">
            <p role="status">
              <b class={refusal && "urgent"}>{stateOf(relay, entry)}</b>
              {!refusal && isHeldUp && (
                <small>It is kept on this device, and sent {onceReachable(relay)}.</small>
              )}
            </p>
            <Problem>{action.problem ?? refusal?.message}</Problem>
            {isHeldUp && (
              <div class="inline wraps">
                {refusal && (
                  <button
                    type="button"
                    class="button"
                    disabled={action.busy}
                    onClick={() => action.run(retry)}
                  >
                    Try again
                  </button>
                )}
                <button
                  type="button"
                  class={refusal ? "button tinted" : "button plain"}
                  disabled={action.busy}
                  onClick={() => action.run(edit)}
                >
                  {refusal ? "Change it in New" : "Take back"}
                </button>
              </div>
            )}
          </div>
        </div>
      </div>
      <div class="dock">
        <MessageBox
          conversationId={id}
          placeholder={`Message ${providerLabel}…`}
          onSend={(written) => follow(relay, id, entry, written).then(() => undefined)}
        />
      </div>
    </>
  );
}

/** Latest first. With `group`, only the members of that group. */
export function WaitingRows({ group }: { group?: string }): VNode {
  const entries = fromEach(({ outbox, overview }) =>
    outbox
      .entriesOf("create")
      .filter(
        ({ id, conversation }) =>
          !overview.conversations.value.has(id) && (!group || conversation.group === group),
      ),
  );
  return (
    <section aria-label="Not started yet" hidden={entries.length === 0}>
      <h2 class="section-heading">
        Not started yet <span>{entries.length}</span>
      </h2>
      <ul class="conversation-rows">
        {entries.toReversed().map((entry) => (
          <li key={entry.id}>
            <a class="conversation-row" href={conversationPath(entry.id)}>
              <span class="provider-mark unstarted" aria-hidden="true">
                <Icon name={entry.refusal ? "alert" : "up"} />
              </span>
              <bdi class="row-title">{waitingTitle(relayOf(entry.id), entry)}</bdi>
              <small class="row-words">
                <span class={entry.refusal ? "urgent" : "warning"}>{stateOf(relayOf(entry.id), entry)}</span>
                <bdi>{[machineName(relayOf(entry.id)), factsOf(entry)].filter(Boolean).join(" · ")}</bdi>
              </small>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

function stateOf(relay: Relay, { refusal }: Entry): string {
  if (refusal) return "Not started";
  return relay.connection.value === "offline" ? "Waiting to start" : "Starting…";
}

function factsOf({ providerLabel, conversation }: Entry): string {
  return `${providerLabel} · ${folderName(conversation.cwd)}`;
}
