import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { clearUploads } from "../../media/uploads.ts";
import { clearDrafts } from "../../sync/drafts.ts";
import { clearOutbox } from "../../sync/outbox.ts";
import { waitingCount } from "../../sync/sending.ts";
import { call, signedOut } from "../../sync/session.ts";
import { Confirm } from "../../ui/confirm.tsx";

export function SignOut(): VNode {
  const { route } = useLocation();
  const [asking, setAsking] = useState(false);

  async function signOut(): Promise<void> {
    await call("POST /api/signout");
    clearDrafts();
    await Promise.all([clearOutbox(), clearUploads()]);
    signedOut.value = true;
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
          {waitingCount.value > 0 && `, along with ${waitingCount.value} waiting to send`}. Your agents keep
          working.
        </Confirm>
      )}
    </>
  );
}
