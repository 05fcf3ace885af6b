import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso";
import { clearDrafts } from "../../../relay/drafts.ts";
import { clearOutbox } from "../../../relay/outbox.ts";
import { waitingCount } from "../../../relay/sending.ts";
import { call, signedOut } from "../../../relay/session.ts";
import { Confirm } from "../../../ui/confirm.tsx";
import { clearUploads } from "../../media/uploads.ts";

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
