import type { VNode } from "preact";
import type { Conversation } from "../../../shared/conversations/conversations.ts";
import { useRelay } from "../../relay/relay.ts";
import { PlainBox } from "../../ui/code-box.tsx";
import { Problem } from "../../ui/feedback.tsx";
import { useResource } from "../../ui/resource.tsx";
import { Sheet } from "../../ui/sheet.tsx";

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
      <PlainBox title="On the relay's machine" text={`beckon resume ${id.slice(0, 8)}`} />
      <p class="hint">
        That opens this conversation in {providerLabel}'s own program. When you quit it, the conversation
        comes back here with what was said there.
      </p>
    </Sheet>
  );
}
