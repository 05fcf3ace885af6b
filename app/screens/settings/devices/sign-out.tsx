import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { useRelay } from "../../../relay/relay.ts";
import { Confirm } from "../../../ui/confirm.tsx";

export function SignOut(): VNode {
  const relay = useRelay();
  const { route } = useLocation();
  const [asking, setAsking] = useState(false);

  async function signOut(): Promise<void> {
    await relay.call("POST /api/signout");
    relay.drafts.clear();
    await Promise.all([relay.outbox.clear(), relay.uploads.clear()]);
    relay.signedOut.value = true;
    route("/", true);
  }

  return (
    <>
      <button type="button" class="button urgent" onClick={() => setAsking(true)}>
        Sign out
      </button>
      {asking && (
        <Confirm
          title="Sign out of this device?"
          verb="Sign out and clear"
          onConfirm={signOut}
          onClose={() => setAsking(false)}
        >
          Its copies of your conversations and its drafts are cleared
          {relay.outbox.waitingCount.value > 0 &&
            `, along with ${relay.outbox.waitingCount.value} waiting to send`}
          . Your agents keep working.
        </Confirm>
      )}
    </>
  );
}
