import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRelay } from "../../relay/relay.ts";
import { Confirm } from "../../ui/confirm.tsx";

/** Stands in the composer while a terminal has the conversation. */
export function Lent({ conversationId: id }: { conversationId: string }): VNode {
  const relay = useRelay();
  const [asks, setAsks] = useState(false);
  return (
    <>
      <p class="activity warning">Open in a terminal</p>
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
