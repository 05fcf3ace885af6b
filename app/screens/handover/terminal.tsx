import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import { machineName } from "../../relay/relays.ts";
import { PlainBox } from "../../ui/code-box.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { Option } from "../../ui/option.tsx";
import { useResource } from "../../ui/resource.tsx";
import { Confirm, Sheet } from "../../ui/sheet.tsx";
import { useAction } from "../../ui/use-action.ts";

/** How to take a conversation to the agent's own terminal program. */
export function TerminalSheet({
  conversation,
  onClose,
}: {
  conversation: Conversation;
  onClose(): void;
}): VNode {
  const relay = useRelay();
  const { id, providerLabel, state, lent } = conversation;
  const loan = useResource(() => relay.call("GET /api/conversations/:id/loan", { params: { id } }), {
    key: `${state} ${lent}`,
  });
  return (
    <Sheet title="Continue in a terminal" onClose={onClose}>
      <Problem>{loan.problem ?? loan.value?.obstacle}</Problem>
      <PlainBox
        title={`On ${machineName(relay) ?? "the relay's machine"}`}
        text={`beckon resume ${id.slice(0, 8)}`}
      />
      <p class="hint">
        That opens this conversation in {providerLabel}'s own program. When you quit it, the conversation
        comes back here with what was said there.
      </p>
    </Sheet>
  );
}

/** Shown in the composer while the conversation is open in a terminal. */
export function OpenInTerminal({ conversationId: id }: { conversationId: string }): VNode {
  const relay = useRelay();
  const [asks, setAsks] = useState(false);
  return (
    <>
      <p class="warning">Open in a terminal</p>
      <button type="button" class="chip" onClick={() => setAsks(true)}>
        Take back
      </button>
      {asks && (
        <Confirm
          title="Take it back from the terminal?"
          verb="Close it there"
          onConfirm={() => relay.call("DELETE /api/conversations/:id/loan", { params: { id } })}
          onClose={() => setAsks(false)}
        >
          The agent in the terminal is closed, even in the middle of its work. What was said there comes back
          here.
        </Confirm>
      )}
    </>
  );
}

/** These show no prompt of their own while a card waits. */
const NEEDS_AWAY = ["codex", "copilot", "openai"];

/** Takes the place of the composer while a terminal has the conversation, and reports through its hooks. */
export function TakeOver({ conversation }: { conversation: Conversation }): VNode {
  const relay = useRelay();
  const [asks, setAsks] = useState(false);
  const { id, provider, providerLabel, state, terminal } = conversation;
  const isBusy = state === "working" || state === "waiting";
  const where =
    terminal?.state === "waiting" ? "It waits for an answer in its terminal." : "It runs in a terminal.";
  const next = terminal?.canTakeOver
    ? `To write to it here, take it over${isBusy ? " once this turn has ended" : ""}.`
    : "To write to it here, quit it there and wait a minute. One started with --no-daemon can be taken over.";
  return (
    <div class="stack">
      {NEEDS_AWAY.includes(provider) && <AwaySwitch />}
      {terminal?.waitsFor && (
        <p class="hint">
          <code>{terminal.waitsFor}</code>
        </p>
      )}
      <p class="hint" role="status">
        {where} {next}
      </p>
      {terminal?.canTakeOver && !isBusy && (
        <button type="button" class="button" onClick={() => setAsks(true)}>
          Take over
        </button>
      )}
      {asks && (
        <Confirm
          title="Take it over from the terminal?"
          verb="Close it there"
          onConfirm={() => relay.call("DELETE /api/conversations/:id/loan", { params: { id } })}
          onClose={() => setAsks(false)}
        >
          {providerLabel} closes in the terminal, with any servers and tasks that it started. The conversation
          goes on here, and <code>beckon resume</code> gives it back.
        </Confirm>
      )}
    </div>
  );
}

export function AwaySwitch(): VNode {
  const relay = useRelay();
  const action = useAction();
  const stored = useResource(() => relay.call("GET /api/away"), { topic: "settings" });
  return (
    <>
      <div class="group">
        <Option
          type="checkbox"
          label="Away"
          description="Codex and Copilot in a terminal ask for permission here, not there."
          checked={stored.value?.away ?? false}
          disabled={!stored.value}
          onChange={(away) => action.run(() => relay.call("PUT /api/away", { body: { away } }))}
        />
      </div>
      <Problem>{action.problem}</Problem>
    </>
  );
}
